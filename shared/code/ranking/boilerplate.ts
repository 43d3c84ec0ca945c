/** The lines of an issue that a form or a program wrote, which say nothing of the fault. */
import type { CodeIndex } from '../indexing/code-index.ts';
import { findPostings } from '../indexing/postings.ts';
import { phraseKeys, wordsOf } from '../indexing/words.ts';
import { ERROR_LINE } from './error-line.ts';

const TEMPLATE_PATH = /(^|\/)issue_template/i;
// The parameters with which a link to `issues/new` fills in a report.
const PREFILLED_FIELDS = ['template', 'title', 'body', 'labels', 'assignees'];
const MIN_TEMPLATE_WORDS = 4;
// `numpy: 1.21.0`, `six==1.16`, `- Node version: v18.2`
const VERSION_LINE =
  /^[\s*|│>-]{0,8}[\w@/ .()*-]{1,40}[\s:=|@*]{1,40}[`^~v]{0,2}(\d+\.\d[^\n]{0,120}|None|not installed)$/i;
// `* **Auth Type:** oauth`, `│ Sandbox     none │`
const FIELD_LINE = /^[\s*|│>-]{0,8}[A-Z][\w ()/-]{0,30}?(:\*{0,2}\s|\*{0,2}\s?\||\s{2})/;
const MAX_FIELD_WORDS = 10;
const MIN_LISTING_LINES = 4;

const JSON_LINE = /^\s{0,40}("[^"]{1,80}": .*|[{}\]],?)$/;
const JSON_VERSION = /": "v?\d+\.\d[^"]*",?$/;
const MIN_JSON_VERSIONS = 3;

/** The same listing as JSON. One version is too few, since a pasted configuration often has one. */
function jsonListings(lines: readonly string[]): number[] {
  const runs: number[][] = [[]];
  for (const [number, line] of lines.entries()) {
    if (JSON_LINE.test(line)) runs.at(-1)!.push(number);
    else if (runs.at(-1)!.length > 0) runs.push([]);
  }
  const versionsIn = (run: number[]) => run.filter((number) => JSON_VERSION.test(lines[number]!)).length;
  return runs.filter((run) => versionsIn(run) >= MIN_JSON_VERSIONS).flat();
}

/** Version lines, and the whole of any table of `Name: value` lines around one: the output of `--about` or `/bug`. */
export function environmentLines(lines: readonly string[]): Set<number> {
  const found = new Set(jsonListings(lines));
  let listing: number[] = [];
  for (const [number, line] of [...lines, ''].entries()) {
    if (VERSION_LINE.test(line)) found.add(number);
    const isField =
      FIELD_LINE.test(line) && !ERROR_LINE.test(line) && wordsOf(line).length <= MAX_FIELD_WORDS;
    if (isField || found.has(number)) {
      listing.push(number);
      continue;
    }
    if (listing.length >= MIN_LISTING_LINES && listing.some((each) => found.has(each)))
      for (const each of listing) found.add(each);
    listing = [];
  }
  return found;
}

/** A test for lines that come from the repository's issue templates, or from its code that fills in a report. */
export function templateTest({ files }: CodeIndex): (line: string) => boolean {
  const links = PREFILLED_FIELDS.flatMap((field) => [...phraseKeys(wordsOf(`issues/new?${field}`))]);
  const postings = findPostings(
    files.map(({ record, facts }) => (facts.kind === 'source' ? record.phrases : new Int32Array(0))),
    links,
    1,
  );
  const reporters = links.flatMap((key) => postings.get(key)?.documents ?? []).map((file) => files[file]!);
  const [inTemplates, inReporters] = [files.filter(({ path }) => TEMPLATE_PATH.test(path)), reporters].map(
    (holders) => new Set(holders.flatMap(({ record }) => [...record.phrases])),
  );
  return (line) => {
    const words = wordsOf(line);
    const isIn = (phrases?: Set<number>) => phraseKeys(words).every((key) => phrases?.has(key));
    // Code that offers to report an error often raises it too, and that error is evidence.
    return (
      words.length >= MIN_TEMPLATE_WORDS &&
      (isIn(inTemplates) || (isIn(inReporters) && !ERROR_LINE.test(line)))
    );
  };
}
