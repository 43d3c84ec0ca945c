import { BYTES_PER_TOKEN, estimateTokens } from '../core/usage.ts';
import type { Checkout } from './checkout.ts';
import { commitsLike, describeCommits } from './commits.ts';
import { fileExcerpt } from './evidence/file-excerpt.ts';
import { findTests, holdsOwnTests } from './evidence/find-tests.ts';
import { DEFAULT_TOP, describeFiles, type LocatedFile } from './locate.ts';
import { tellingLines } from './ranking/explain.ts';
import type { IssueText } from './ranking/query.ts';
import { rankFiles, type Ranking } from './ranking/rank.ts';
import { findTestCommand } from './test-command.ts';
import { findTestFramework } from './test-framework.ts';

export type Evidence = Awaited<ReturnType<typeof gatherEvidence>>;

interface EvidenceOptions {
  /** How many entries `files` has. */
  top?: number;
  /** The model's limit for a whole prompt, of which the pack takes a part. */
  maxPromptTokens?: number | undefined;
}

// The pack is sent again at each turn of the exploration.
const EVIDENCE_TOKENS = 3400;
// The rest of a prompt is for the instructions, the report and what the tools return.
const PROMPT_SHARE = 0.3;
const LISTED_FILES = 40;
const EXPLAINED_FILES = 6;
const QUOTED_FILES = 4;
const FILES_WITH_TESTS = 3;
const OTHER_FILES = 3;
const COMMITS = 3;
const LIST_SHARE = 0.4;
const NOTE_SHARE = 0.06;

const textOf = ({ readFiles }: Ranking, file: number) =>
  new TextDecoder().decode(readFiles.get(file)?.content);
const numberOf = ({ search }: Ranking, path: string) => search.index.fileNumbers.get(path)!;
const kindOf = (ranking: Ranking, path: string) =>
  ranking.search.index.files[numberOf(ranking, path)]!.facts.kind;

async function gatherTests(ranking: Ranking, paths: readonly string[]) {
  const { search, wordMatch } = ranking;
  const tests = paths.slice(0, FILES_WITH_TESTS).map((path) => {
    const file = numberOf(ranking, path);
    return (
      findTests(search, file, wordMatch)[0] ?? (holdsOwnTests(path, textOf(ranking, file)) ? path : undefined)
    );
  });
  const sample = tests[0] ?? paths[0] ?? '';
  const framework = await findTestFramework(search.checkout, sample);
  const command = await findTestCommand(search.checkout, sample);
  const isCode = paths[0] !== undefined && kindOf(ranking, paths[0]) !== 'docs';
  return {
    /** The existing test for the first file. */
    testFile: tests[0],
    /** What a test of the first file would be written in, and run with. Neither is given for docs. */
    testFramework: isCode ? framework : undefined,
    testCommand: isCode ? command : undefined,
    lines: [
      ...(framework ? [`Framework: ${framework}`] : []),
      ...tests.flatMap((test, place) => (test && test !== paths[place] ? `${paths[place]}: ${test}` : [])),
    ],
  };
}

function listEntry({ path, reasons, symbols }: LocatedFile, place: number): string {
  const isExplained = place < EXPLAINED_FILES;
  const names = symbols.slice(0, isExplained ? 3 : 1).map(({ name, line }) => `${name}:${line}`);
  // Further down, the words that a reason gives as examples are the same for every file.
  const why = isExplained ? reasons.slice(0, 2).join('; ') : reasons[0]!.split(' (')[0];
  return `${path}${names.length > 0 ? ` [${names.join(', ')}]` : ''} - ${why}`;
}

/** The docs, workflows and configuration that match best, which code usually outranks. */
function otherFiles({ shortlist, wordMatch, search }: Ranking): string[] {
  return shortlist
    .filter((file) => wordMatch[file]! > 0.5 && !/^(source|test)$/.test(search.index.files[file]!.facts.kind))
    .sort((a, b) => wordMatch[b]! - wordMatch[a]!)
    .map((file) => search.index.files[file]!.path);
}

/** The fix may be in already, or a recent change may be the cause. */
async function relatedCommits(ranking: Ranking, paths: readonly string[]): Promise<string[]> {
  const { checkout, index, query } = ranking.search;
  const likely = new Set(paths.map((path) => numberOf(ranking, path)));
  const changes = commitsLike(index, query.title, ({ files }) => files.some((file) => likely.has(file)));
  return describeCommits(checkout, index, changes.slice(0, COMMITS));
}

/** A heading and as many of its lines as fit; nothing if none does. */
function section(heading: string, lines: readonly string[], maxTokens: number): string[] {
  let tokens = estimateTokens(`\n# ${heading}\n`);
  const kept = lines.filter((line) => (tokens += estimateTokens(`${line}\n`)) <= maxTokens);
  return kept.length > 0 ? [`\n# ${heading}`, ...kept] : [];
}

/** The evidence for a ranking, with the paths that its text lists and those whose code it quotes. */
export async function packEvidence(
  ranking: Ranking,
  { top = DEFAULT_TOP, maxPromptTokens = Infinity }: EvidenceOptions = {},
) {
  const maxTokens = Math.min(EVIDENCE_TOKENS, Math.floor(PROMPT_SHARE * maxPromptTokens));
  // Where the failure showed itself is not always where the fix goes, but it is where to start reading.
  const order = ranking.order.toSorted(
    (a, b) => Number(ranking.witnesses.has(b)) - Number(ranking.witnesses.has(a)),
  );
  const files = describeFiles(ranking, order, Math.max(top, LISTED_FILES));
  const paths = files.map(({ path }) => path);
  const { lines: testLines, ...tests } = await gatherTests(ranking, paths);

  const entries = files.slice(0, LISTED_FILES).map(listEntry);
  const list = section('Likely files, best first [symbol:line]', entries, LIST_SHARE * maxTokens);
  const listed = paths.slice(0, Math.max(0, list.length - 1));
  const unlisted = otherFiles(ranking)
    .filter((path) => !listed.includes(path))
    .slice(0, OTHER_FILES);
  const commits = await relatedCommits(ranking, paths.slice(0, EXPLAINED_FILES));
  const lines = [
    ...list,
    ...section('Docs and configuration that match', unlisted, NOTE_SHARE * maxTokens),
    ...section('Tests', testLines, NOTE_SHARE * maxTokens),
    ...section('Earlier commits like the title', commits, NOTE_SHARE * maxTokens),
  ];

  const rare = paths.filter((path) => ranking.rareNames.has(numberOf(ranking, path)));
  const best = [...new Set([...paths.slice(0, QUOTED_FILES), ...rare])];
  // Each file gets a smaller share than the one before, and what it leaves goes to those after it.
  const shares = best.map((_, place) => 1 / (place + 1.5));
  const quoted: string[] = [];
  for (const [place, path] of best.entries()) {
    const file = numberOf(ranking, path);
    const heading = `\n# ${path}`;
    const freeBytes = BYTES_PER_TOKEN * maxTokens - Buffer.byteLength([...lines, heading, ''].join('\n'));
    const allowance = (freeBytes * shares[place]!) / shares.slice(place).reduce((sum, share) => sum + share);
    const excerpt = await fileExcerpt(path, textOf(ranking, file), tellingLines(ranking, file), allowance);
    if (excerpt.length === 0) continue;
    lines.push(heading, ...excerpt);
    quoted.push(path);
  }

  const text = lines.join('\n').trimStart();
  return {
    commit: ranking.search.checkout.commit,
    files: files.slice(0, top),
    ...tests,
    /** The pack for the model. It is the repository's text, so the caller must fence it. */
    text,
    listed,
    quoted,
  };
}

/** What code_explorer starts from: the likely files, the best functions of the first few, their tests and commits. */
export async function gatherEvidence(checkout: Checkout, issue: IssueText, options?: EvidenceOptions) {
  const {
    listed: _,
    quoted: __,
    ...evidence
  } = await packEvidence(await rankFiles(checkout, issue), options);
  return evidence;
}
