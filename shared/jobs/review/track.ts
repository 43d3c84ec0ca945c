/** Carries findings from one push to the next: which are new, which were said before, and which are fixed. */
import * as v from 'valibot';
import { digest } from '../../core/hash.ts';
import type { RejectedFinding } from '../../core/memory.ts';
import { maskSecrets } from '../../text/secrets.ts';
import type { ReviewConfig } from '../../config/review.ts';
import { markdownLines } from '../../text/markdown.ts';
import {
  byImportance,
  canBeInline,
  dropped,
  MODEL_RULE,
  wordOverlap,
  type Dropped,
  type Finding,
} from './finding.ts';
import { type Entry, EntrySchema } from '../../review-ledger.ts';
import { codeOf, rejectionOf, successors, type Files } from './relocate.ts';
import { LEFTOVER_RULES } from './rules/leftovers.ts';

/** The ledger has to fit in a comment. */
const MAX_OPEN = 50;
const MAX_ENTRIES = 70;
const MAX_OPEN_FOR_ONE_RULE = 10;
const MAX_MESSAGE_CHARACTERS = { inline: 160, summary: 600 };
const SAME_FAULT_OVERLAP = 0.5;

export interface TrackInput {
  earlier: Entry[];
  /** What `relocate` found, without those that the model saw fixed. */
  standing: Entry[];
  findings: Finding[];
  files: Files;
  /** Checkers that did not run, so their silence proves nothing. */
  silent: string[];
  config: ReviewConfig;
  round: number;
  rejected: RejectedFinding[];
}

export interface Tracked {
  entries: Entry[];
  /** To be said now. */
  fresh: { finding: Finding; entry: Entry }[];
  /** New, but past what the summary holds. They come up when others are fixed. */
  unlisted: Finding[];
  /** New here, but rejected in another pull request. */
  dropped: Dropped[];
}

function familyOf({ rule }: { rule: string }): string {
  return rule.split('/')[0] ?? rule;
}

function toEntry(finding: Finding, id: string, isInline: boolean, files: Files): Entry {
  const limit = MAX_MESSAGE_CHARACTERS[isInline ? 'inline' : 'summary'];
  const prose = markdownLines(maskSecrets(finding.message))
    .flatMap(({ kind, text }) => (kind === 'prose' ? text : []))
    .join(' ')
    .replace(/\s+/g, ' ')
    .trim();
  const message = prose.length > limit ? `${prose.slice(0, limit).replace(/ \S{0,30}$/, '')}…` : prose;
  // The schema keeps those fields of the finding that a ledger holds.
  return v.parse(EntrySchema, {
    ...finding,
    id,
    code: codeOf(finding, files),
    message,
    isInline,
    status: 'open',
  });
}

/** Pairs each earlier entry with the finding that says the same now, and takes that finding out of `remaining`. */
function carryOver(entry: Entry, remaining: Set<Finding>, input: TrackInput): Entry {
  const { standing, files, silent } = input;
  const stands = standing.find(({ id }) => id === entry.id);
  // The place of an edited line is a guess, which a finding that says the same corrects.
  if (stands?.code === entry.code) return stands;
  if (silent.includes(familyOf(entry))) return entry;

  const places = new Set([entry.file, ...successors(entry.file, files).map(({ path }) => path)]);
  const distance = ({ file, line = 0 }: Finding) =>
    (file === entry.file ? 0 : 1e9) + Math.abs(line - (entry.line ?? 0));
  const candidates = [...remaining].filter(({ rule, file }) => rule === entry.rule && places.has(file));
  // One such finding stands for all the like lines of its file, whichever of them comes first now.
  const coversFile = entry.status === 'open' && LEFTOVER_RULES.includes(entry.rule);
  const isSame = (finding: Finding) =>
    entry.rule === MODEL_RULE
      ? // The line was edited, and the fault is still there.
        wordOverlap(finding.message.slice(0, entry.message.length), entry.message) >= SAME_FAULT_OVERLAP
      : (coversFile && finding.file === entry.file) ||
        codeOf(finding, files) === entry.code ||
        // Ledgers from 0.1.0 hold the digest of the masked line.
        codeOf(finding, files, maskSecrets) === entry.code;
  const same = candidates.sort((first, second) => distance(first) - distance(second)).find(isSame);
  if (!same) return stands ?? { ...entry, status: entry.status === 'open' ? 'fixed' : entry.status };
  // A block that comes back has to be posted again, since the last one was lifted.
  if (same.blocks && (entry.status === 'fixed' || !entry.blocks)) return { ...entry, status: 'fixed' };
  remaining.delete(same);
  return {
    ...toEntry(same, entry.id, entry.isInline, files),
    status: entry.status === 'fixed' ? 'open' : entry.status,
  };
}

export function track(input: TrackInput): Tracked {
  const remaining = new Set(input.findings);
  // Open ones choose first, so that of two like lines the one that is left stays with its own comment.
  const openFirst = input.earlier.toSorted(
    (first, second) => Number(second.status === 'open') - Number(first.status === 'open'),
  );
  const carried = openFirst.map((entry) => carryOver(entry, remaining, input));
  const open = carried.filter(({ status }) => status === 'open');
  const tracked: Tracked = { entries: [], fresh: [], unlisted: [], dropped: [] };
  let inlineCount = 0;
  for (const finding of [...remaining].sort(byImportance)) {
    const rejection = rejectionOf(finding, input.rejected, input.files);
    if (rejection) {
      tracked.dropped.push(dropped(finding, `a maintainer rejected it before, as ${rejection.id}`));
      continue;
    }
    // Lesser findings must not crowd out one that blocks.
    const rivals = finding.blocks ? open.filter(({ blocks }) => blocks) : open;
    const ofRule =
      finding.rule === MODEL_RULE ? [] : rivals.filter((entry) => familyOf(entry) === familyOf(finding));
    if (rivals.length >= MAX_OPEN || ofRule.length >= MAX_OPEN_FOR_ONE_RULE) {
      tracked.unlisted.push(finding);
      continue;
    }
    const { rule, file, side, line, isProven = true } = finding;
    const hasRoom = inlineCount < input.config.maxComments;
    const isInline = hasRoom && isProven && canBeInline(finding, input.files.get(file), input.config);
    if (isInline) inlineCount++;
    const id = digest(input.round, rule, file, side, line, tracked.fresh.length);
    const entry = toEntry(finding, id.slice(0, 10), isInline, input.files);
    open.push(entry);
    tracked.fresh.push({ finding, entry });
  }
  const closed = ['withdrawn', 'resolved', 'fixed'].flatMap((status) =>
    carried.filter((entry) => entry.status === status),
  );
  tracked.entries = [...open.sort(byImportance), ...closed.slice(0, Math.max(0, MAX_ENTRIES - open.length))];
  return tracked;
}
