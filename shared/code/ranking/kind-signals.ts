import type { FileKind } from '../file-kinds.ts';
import { postingsIn } from '../indexing/postings.ts';
import { wordOf } from '../indexing/words.ts';
import { noScores, type Search } from './search.ts';

// Most issues are about code. These titles say that another kind of file is as likely.
const TOPICS: Partial<Record<FileKind, RegExp>> = {
  docs: /\b(readme|changelog|typos?|misspel\w+|spelling|documentation|(broken|dead) links?|tutorial|guide|instructions|in the docs)\b|^\W{0,3}docs?\b/i,
  workflow:
    /\b(ci|workflows?|github actions?|nightly (build|job)|(release|publish|deploy|lint) (job|step|pipeline))\b/i,
  config: /\b(dependenc(y|ies) (on|version)|peer dependenc\w+|bump|docker\w*|makefile|packaging|cmake)\b/i,
  test: /\b(flaky|flakes?)\b/i,
};
const EXAMPLE_TOPIC = /\b(examples?|demos?|samples?|benchmarks?)\b/i;
const MAX_COUNTED_WORDS = 30_000;

/** What a file is, whatever its words. */
export function kindSignals(search: Search) {
  const { files } = search.index;
  const { title } = search.query;
  const asked = new Set(Object.entries(TOPICS).flatMap(([kind, topic]) => (topic.test(title) ? kind : [])));
  const isAboutExamples = asked.has('docs') || EXAMPLE_TOPIC.test(title);
  const inTitle = new Set(
    search.references.flatMap(({ files, segments }) => (title.includes(segments.at(-1) ?? '') ? files : [])),
  );

  const size = noScores(search);
  const aside = noScores(search);
  const generated = noScores(search);
  const test = noScores(search);
  const notCode = noScores(search);
  files.forEach(({ facts: { kind, isAside }, record, isGenerated }, file) => {
    size[file] = Math.log(1 + Math.min(record.wordCount, MAX_COUNTED_WORDS) / 50) / 5;
    generated[file] = Number(isGenerated);
    if (asked.has(kind) || inTitle.has(file) || search.workflows.has(file)) return;
    if (kind === 'source') aside[file] = Number(isAside && !isAboutExamples);
    else (kind === 'test' ? test : notCode)[file] = 1;
  });

  // Faults live in conditions, not in tables, declarations or comments.
  const branching = noScores(search);
  const { key } = wordOf('if').whole;
  const { documents, counts } = postingsIn(search.index, 'terms', [key]).get(key)!;
  documents.forEach((file, at) => {
    const density = counts[at]! / (files[file]!.record.wordCount + 50);
    if (search.isProduct[file]) branching[file] = Math.min(1, 4 * Math.sqrt(density));
  });
  return { size, branching, aside, generated, test, notCode };
}
