import type { ReviewConfig } from '../../../config/review.ts';
import type { Stage, StageInput } from '../../../core/ports.ts';
import { rulesFor, withRules, type Rule } from '../../../memory/rules.ts';
import { globMatcher } from '../../../text/globs.ts';
import { joinLines, type ChangedFile } from '../change-set.ts';
import type { Finding } from '../finding.ts';
import { placeOf } from '../place.ts';
import type { Entry } from '../../../review-ledger.ts';
import type { Redactor } from '../redactor.ts';
import { freshLines, wasRead } from '../seen.ts';
import { splitLines } from '../../../code/excerpts.ts';
import { conventionsFor, type Convention } from '../../../code/conventions.ts';
import { shortenReport } from '../../../code/shorten-report.ts';
import { MAX_LINE_CHARACTERS } from './file-view.ts';
import { changedCount, type Part } from './parts.ts';
import { QUICK_STAGE, REVIEW_STAGE, RuledAnswerSchema, type Answer } from './stages.ts';

/** What every prompt about one pull request shares. Its texts are masked whole, before anything cuts them. */
export interface Background {
  title: string;
  description: string;
  /** The fix specs of the issues it closes, and their steps. */
  specs: string[];
  steps: string[];
  conventions: Convention[];
  /** Every changed file, also those that the model does not read now. */
  files: ChangedFile[];
  /** What rules, checkers and CI have said. */
  reported: Finding[];
  /** The model's earlier findings that may still hold. */
  earlier: Entry[];
  earlierSummary: string[];
  seen: ReadonlySet<string>;
  config: ReviewConfig;
  /** The maintainers' standing rules. */
  rules: Rule[];
  redactor: Redactor;
}

const MAX_DESCRIPTION_CHARACTERS = 3000;
const MAX_SPEC_CHARACTERS = 4000;
const MAX_CONVENTION_CHARACTERS = 6000;
const MAX_REPORTED = 30;
const MAX_OTHER_FILES = 60;
const MAX_FINDINGS_ELSEWHERE = 10;
const MAX_TRIVIAL_LINES = 10;

/** The sections that have something to say. */
export function sections({ redactor }: Background, all: Record<string, string[]>): Record<string, string> {
  const filled = Object.entries(all).filter(([, texts]) => texts.some(Boolean));
  return Object.fromEntries(filled.map(([name, texts]) => [name, redactor.redact(texts.join('\n'))]));
}

/** The maintainers' own words for these files. Unlike the sections, they are instructions. */
export function guidanceFor(paths: string[], { config, rules }: Background): string {
  const applicable = config.rules.filter((rule) => paths.some(globMatcher(rule.paths)));
  const guidance = [
    config.guidance,
    ...applicable.map((rule) => `For ${rule.paths.join(', ')}: ${rule.rule}`),
  ]
    .filter(Boolean)
    .join('\n');
  return withRules(guidance, rules, paths);
}

export const describe = (finding: Pick<Finding, 'file' | 'line' | 'message'>) =>
  `${placeOf(finding)} ${finding.message}`;

/** `3-5, 9` */
function asRanges(numbers: number[]): string {
  const all = new Set(numbers);
  const sorted = [...all].sort((first, second) => first - second);
  const ends = sorted.filter((number) => !all.has(number + 1));
  return sorted
    .filter((number) => !all.has(number - 1))
    .map((start, index) => (start === ends[index] ? `${start}` : `${start}-${ends[index]}`))
    .join(', ');
}

function otherFiles(paths: string[], { files }: Background): string[] {
  const others = files.filter(({ path }) => !paths.includes(path));
  const rows = others.slice(0, MAX_OTHER_FILES).map(({ path, previousPath, status, added, removed }) => {
    const what = previousPath ? `moved from ${previousPath}` : status;
    return `${path} (${what}, +${added.length} -${removed.length})`;
  });
  return others.length > rows.length ? [...rows, `and ${others.length - rows.length} more`] : rows;
}

/** The earlier findings in this part, and the gravest in files that nobody reads now: this part may have fixed them. */
export function findingsToJudge(part: Part, { earlier, files, seen }: Background): Entry[] {
  const isHere = (entry: Entry) => part.some(({ file }) => file.path === entry.file);
  const isUnchanged = (entry: Entry) => files.some((file) => file.path === entry.file && wasRead(file, seen));
  const elsewhere = earlier.filter(
    (entry) => entry.status === 'open' && !isHere(entry) && isUnchanged(entry),
  );
  return [...earlier.filter(isHere), ...elsewhere.slice(0, MAX_FINDINGS_ELSEWHERE)];
}

function flaggedLine({ file, line = 0 }: Entry, { files, redactor }: Background): string {
  const { lines = [] } = files.find(({ path }) => path === file) ?? {};
  const text = splitLines(redactor.mask(joinLines(lines)))[line - 1] ?? '';
  return `Its line, unchanged: ${text.trim().slice(0, MAX_LINE_CHARACTERS)}`;
}

/** What to add to the instructions when a section is there. */
const NOTES: Record<string, string> = {
  conventions: 'Hold the change to what the conventions say about code.',
  other_changed_files: 'The other_changed_files belong to this pull request too. Report nothing on them.',
  spec_steps:
    'In `spec_steps`, say for each step whether the change does it. A step whose code this pull request does not touch is not done.',
  earlier_findings:
    'Judge each of the earlier_findings. Its line may have been edited or removed since. If the fault is gone, put its id in `fixed`. If it is still there, or you cannot tell, say nothing of it.',
  earlier_summary: 'For `summary`, bring the earlier_summary up to date.',
  changed_since_last_review:
    'You reviewed the rest before. In the files under changed_since_last_review, review only those lines and what they break.',
};

const UNSEEN_STEPS_NOTE = 'Leave out a step only if one of the other_changed_files may do it.';

export function reviewRequest(part: Part, background: Background): [Stage<Answer>, StageInput<Answer>] {
  const { title, description, config } = background;
  const paths = part.map(({ file }) => file.path);
  const isHere = ({ file }: { file: string }) => paths.includes(file);
  // A small model gets less of them: at four characters a token, this is a quarter of its budget.
  const conventionCharacters = Math.min(MAX_CONVENTION_CHARACTERS, config.maxDiffTokens);
  const untrusted = sections(background, {
    conventions: conventionsFor(paths, background.conventions, conventionCharacters),
    pull_request: [title, shortenReport(description, MAX_DESCRIPTION_CHARACTERS)],
    issue_spec: [shortenReport(background.specs.join('\n'), MAX_SPEC_CHARACTERS)],
    spec_steps: background.steps.map((step, index) => `${index + 1}. ${step}`),
    other_changed_files: otherFiles(paths, background),
    diff: [part.map(({ text }) => text).join('\n\n')],
    already_reported: background.reported.filter(isHere).slice(0, MAX_REPORTED).map(describe),
    earlier_summary: background.earlierSummary,
    earlier_findings: findingsToJudge(part, background).flatMap((entry) => [
      `id ${entry.id}: ${describe(entry)}`,
      ...(isHere(entry) ? [] : [flaggedLine(entry, background)]),
    ]),
    changed_since_last_review: part.flatMap(({ file }) => {
      const fresh = freshLines(file, background.seen);
      const noLines = wasRead(file, background.seen) ? 'nothing' : 'only removals';
      return fresh ? [`${file.path}: ${asRanges(fresh) || noLines}`] : [];
    }),
  });
  const facts = Object.keys(untrusted)
    .flatMap((name) => NOTES[name] ?? [])
    .concat(untrusted.spec_steps && untrusted.other_changed_files ? UNSEEN_STEPS_NOTE : [])
    .join('\n');
  const isTrivial = part.reduce((sum, { file }) => sum + changedCount(file), 0) <= MAX_TRIVIAL_LINES;
  const stage = isTrivial ? QUICK_STAGE : REVIEW_STAGE;
  return [
    rulesFor(background.rules, paths).length > 0 ? { ...stage, schema: RuledAnswerSchema } : stage,
    { untrusted, facts, guidance: guidanceFor(paths, background) },
  ];
}
