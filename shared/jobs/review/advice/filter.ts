/** Checks a model's findings against the code and against what was said before. Each step is pure. */
import { anchorRange } from '../../../code/diff.ts';
import { ruleId, rulesFor } from '../../../memory/rules.ts';
import { SEVERITIES } from '../../../severities.ts';
import { isSureFault, MODEL_RULE, wordOverlap, type Finding } from '../finding.ts';
import { freshLines } from '../seen.ts';
import { absentName, whyNotAbsent, whyUnknowable } from './claims.ts';
import type { FileView } from './file-view.ts';
import type { Background } from './prompts.ts';
import type { ModelComment } from './stages.ts';

export type Candidate = Finding & {
  line: number;
  quote?: string;
  absent?: string;
  ruledOutBy?: string;
  /** What plain code found against it. */
  objection?: string;
};

/** Gives the finding, perhaps corrected, or the reason to drop it. */
type Step = (finding: Candidate, view: FileView, background: Background) => Candidate | string;

/** For a finding that names none. */
const DEFAULT_CONFIDENCE = 0.7;
const MAX_QUOTE_DRIFT_LINES = 10;
const REPEAT_DISTANCE_LINES = 2;
const NAMES_SECRET = /secret|credential|token|password|key\b|masked/i;
/** Shares of their words that two messages have in common. */
const OVERLAP = { related: 0.15, sameNearby: 0.5, sameAnywhere: 0.85 };

export function toCandidate(comment: ModelComment): Candidate {
  const isDesign = comment.category === 'design';
  const ends = [comment.line, comment.start_line || comment.line];
  const absent = comment.absent || absentName(comment.message);
  return {
    rule: MODEL_RULE,
    tier: isDesign ? 'P2' : 'P1',
    severity: isDesign ? 'suggestion' : comment.severity,
    file: comment.file.replace(/^\.\//, ''),
    startLine: Math.min(...ends),
    line: Math.max(...ends),
    side: 'RIGHT',
    message: comment.message.trim(),
    confidence: comment.confidence ?? DEFAULT_CONFIDENCE,
    isProven: comment.proven ?? false,
    quote: comment.code,
    absent,
    ruledOutBy: comment.ruled_out_by,
    suggestion: comment.suggestion || undefined,
    isCommittable: Boolean(comment.suggestion),
  };
}

const squeeze = (text: string) => text.replace(/\s+/g, '');

/** Models copy code better than they count lines, so the quote corrects the number. */
const quoteExists: Step = (finding, { file, lines }) => {
  const written = finding.quote?.split('\n').find((text) => text.trim()) ?? '';
  const quote = squeeze(written.replace(/^(\d+[+:]|[+-]) |…$/g, ''));
  const { line, startLine = line } = finding;
  const holders = lines.flatMap((text, index) => (quote && squeeze(text).includes(quote) ? [index + 1] : []));
  if (!quote || holders.some((number) => startLine <= number && number <= line)) return finding;
  if (file.removed.some(({ text }) => squeeze(text).includes(quote))) return finding;
  const [nearest] = holders.sort((first, second) => Math.abs(first - line) - Math.abs(second - line));
  if (nearest === undefined) return 'the code it quotes is not in the file';
  if (holders.length > 1 && Math.abs(nearest - line) > MAX_QUOTE_DRIFT_LINES) return finding;
  return { ...finding, startLine: nearest, line: nearest, isCommittable: false };
};

const lineExists: Step = (finding, { lines }) =>
  finding.line >= 1 && finding.line <= lines.length ? finding : 'the file has no such line';

/** A range is cut to one hunk. A line outside every hunk is kept, for the summary. */
const fitsOneHunk: Step = (finding, { file }) => {
  const { line, startLine = line } = finding;
  const range = anchorRange(file, 'RIGHT', { startLine, line });
  if (range?.line === line && range.startLine === startLine) return finding;
  return { ...finding, ...(range ?? { startLine: line }), isCommittable: false };
};

const isKnowable: Step = (finding, view) => whyUnknowable(finding, view) ?? finding;

/** A search by name knows no scopes, so against a sure fault it only calls for the check. */
const isReallyAbsent: Step = (finding, view, { config }) => {
  const objection = whyNotAbsent(finding, view);
  if (!objection) return finding;
  return isSureFault(finding, config) ? { ...finding, isProven: false, objection } : objection;
};

const isNotReported: Step = (finding, _view, { reported }) => {
  const { line, startLine = line } = finding;
  const repeats = (other: Finding) =>
    other.file === finding.file &&
    other.side === 'RIGHT' &&
    startLine <= (other.line ?? 0) &&
    (other.line ?? 0) <= line &&
    ((other.rule === 'credential' && NAMES_SECRET.test(finding.message)) ||
      wordOverlap(other.message, finding.message) > OVERLAP.related);
  return reported.some(repeats) ? 'a rule or checker has reported that line' : finding;
};

const wasNotSaidBefore: Step = (finding, { file }, { earlier, seen }) => {
  const { line, startLine = line } = finding;
  const isNear = (other = 0, lines = REPEAT_DISTANCE_LINES) =>
    startLine - lines <= other && other <= line + lines;
  const hasChanged = freshLines(file, seen)?.some((number) => isNear(number)) ?? true;
  const repeats = earlier.some((entry) => {
    const overlap = wordOverlap(entry.message, finding.message.slice(0, entry.message.length));
    // A remark must not silence a graver fault that a later push causes in the same place.
    const isGraver = SEVERITIES.indexOf(finding.severity) < SEVERITIES.indexOf(entry.severity);
    const isSame =
      isGraver && (hasChanged || entry.severity === 'suggestion')
        ? overlap >= OVERLAP.sameNearby
        : isNear(entry.line, 0) || overlap > OVERLAP.related;
    return entry.file === finding.file && isNear(entry.line) && isSame;
  });
  return repeats ? 'it was posted before' : finding;
};

const isOnFreshCode: Step = (finding, { file }, { seen }) => {
  const { line, startLine = line } = finding;
  const isFresh = freshLines(file, seen)?.some((number) => startLine <= number && number <= line) ?? true;
  return isFresh || finding.severity === 'critical' ? finding : 'an earlier review passed that code';
};

const isNotRuledOut: Step = (finding, _view, { rules }) => {
  const rule = rulesFor(rules, [finding.file]).find((one) => finding.ruledOutBy?.includes(ruleId(one)));
  // Only its id: `explain` posts this, and a rule may come from a private shared file.
  return rule ? `the maintainers' rule ${ruleId(rule)}` : finding;
};

const STEPS = [
  isNotRuledOut,
  quoteExists,
  lineExists,
  fitsOneHunk,
  isKnowable,
  isReallyAbsent,
  isNotReported,
  wasNotSaidBefore,
  isOnFreshCode,
];

/** Notes why a finding was dropped. It gives no finding, for use in `flatMap`. */
export type Drop = (finding: Finding, reason: string) => [];

export function filterFindings(
  candidates: Candidate[],
  views: FileView[],
  background: Background,
  drop: Drop,
) {
  return candidates.flatMap((candidate) => {
    const view = views.find(({ file }) => file.path === candidate.file);
    if (!view) return drop(candidate, 'it names a file that the model was not reviewing');
    let outcome: Candidate | string = candidate;
    for (const step of STEPS) if (typeof outcome !== 'string') outcome = step(outcome, view, background);
    return typeof outcome === 'string' ? drop(candidate, outcome) : outcome;
  });
}

const NEARBY_LINES = 10;
const MAX_OTHER_PLACES = 5;

/** The first of each group stays, and names the other places. Two faults on one line are not repeats. */
export function mergeRepeats(candidates: Candidate[], drop: Drop): Candidate[] {
  const isWithin = (lines: number, first: Candidate, second: Candidate) =>
    first.file === second.file && Math.abs(first.line - second.line) <= lines;
  // Two findings on one line share its names, so there only nearly the same words make a repeat.
  const isNearby = (first: Candidate, second: Candidate) =>
    isWithin(NEARBY_LINES, first, second) && !isWithin(0, first, second);
  // One wording often serves for different faults, which then differ in the code that they cite.
  const citedIn = ({ message }: Candidate) => [...new Set(message.match(/`[^`]+`/g))].sort().join();
  const isSame = (first: Candidate, second: Candidate) =>
    citedIn(first) === citedIn(second) &&
    wordOverlap(first.message, second.message) >=
      (isNearby(first, second) ? OVERLAP.sameNearby : OVERLAP.sameAnywhere);
  const groups = new Map<Candidate, Candidate[]>();
  for (const candidate of candidates) {
    const leader = [...groups.keys()].find((other) => isSame(other, candidate));
    if (leader) groups.get(leader)?.push(candidate);
    else groups.set(candidate, []);
  }
  return [...groups].map(([leader, others]) => {
    for (const other of others) drop(other, 'it repeats another finding');
    const places = new Set(
      others.filter((other) => !isWithin(0, other, leader)).map(({ file, line }) => `\`${file}:${line}\``),
    );
    const also = [...places].slice(0, MAX_OTHER_PLACES).join(', ');
    return also ? { ...leader, message: `${leader.message}\n\nThe same applies at ${also}.` } : leader;
  });
}
