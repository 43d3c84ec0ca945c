/** Everything a review writes on GitHub. Untrusted text is made safe here, once. */
import { groupBy } from '../../core/lists.ts';
import { marker } from '../../core/marker.ts';
import {
  codeBlock,
  codeSpan,
  safeLine,
  safeMarkdown,
  folded,
  paragraphs,
} from '../../github/safe-markdown.ts';
import { OVER_BUDGET } from './advice/parts.ts';
import { plural, type Finding, type Skipped } from './finding.ts';
import { placeOf } from './place.ts';
import { findingKey, hideLedger, type Entry, type Ledger } from '../../review-ledger.ts';
import { coverage, firstWithin, headline } from './result.ts';
import type { Review } from './review.ts';

// With the hidden ledger, these keep a body under GitHub's limit.
const MAX_LIST_CHARACTERS = 22_000;
const MAX_SKIPPED_CHARACTERS = 6000;
const MAX_ANNOTATION_CHARACTERS = 2500;
const MAX_FILES_FOR_A_REASON = 25;
/** Enough to recognise a finding that stands in full on its line. */
const REMINDER_CHARACTERS = 70;

const SEVERITY_LABELS = { critical: 'Critical', warning: 'Warning', suggestion: 'Suggestion' };

type Placed = Pick<Finding, 'file' | 'line' | 'side' | 'tier' | 'severity'>;

function foldedIfAny(title: string, content: string): string | undefined {
  return content ? folded(title, content) : undefined;
}

export function labelOf({ tier, severity }: Pick<Placed, 'tier' | 'severity'>): string {
  if (tier === 'P2') return 'Design suggestion';
  return `${SEVERITY_LABELS[severity]}${tier === 'P0' ? ' (rule)' : ''}`;
}

function heading(finding: Placed, blobUrl?: string): string {
  const label = `**${labelOf(finding)}**`;
  if (!finding.file) return label;
  const place = codeSpan(placeOf(finding).slice(-200));
  if (!blobUrl || finding.side === 'LEFT') return `${label} ${place}`;
  const escape = (character: string) => `%${character.charCodeAt(0).toString(16)}`;
  const path = finding.file.split('/').map(encodeURIComponent).join('/').replace(/[()*]/g, escape);
  return `${label} [${place}](${blobUrl}/${path}${finding.line ? `#L${finding.line}` : ''})`;
}

function listWithin(rows: string[], characters: number, separator = '\n'): string {
  const shown = firstWithin(rows, characters, (row) => row + separator);
  return [...shown, ...(shown.length < rows.length ? [`- and ${rows.length - shown.length} more`] : [])].join(
    separator,
  );
}

function explanation(
  { message, suggestion, isCommittable }: Finding,
  repositoryUrl: string,
  isInline: boolean,
): string {
  const offered = suggestion && codeBlock(suggestion, 'suggestion');
  const isOneClick = isInline && isCommittable && suggestion && offered?.includes(suggestion);
  const code = isOneClick ? offered : suggestion && codeBlock(suggestion);
  return paragraphs(safeMarkdown(message, { maxCharacters: 2000, repositoryUrl }), code);
}

export function inlineBody(finding: Finding, entry: Entry, repositoryUrl: string): string {
  return paragraphs(
    `**${labelOf(finding)}**`,
    explanation(finding, repositoryUrl, true),
    marker(findingKey(entry)),
  );
}

/** Without `hasInline`, GitHub has refused the anchors, and the body holds those findings instead. */
export function reviewBody(
  review: Review,
  repositoryUrl: string,
  options: { blocks: boolean; hasInline: boolean },
): string {
  const { fresh, ledger } = review;
  const blobUrl = `${repositoryUrl}/blob/${ledger.head}`;
  const posted = fresh.filter(({ entry }) => entry.isInline || entry.blocks);
  const listed = posted.flatMap(({ finding, entry }) => {
    if (!entry.isInline) return heading(finding, blobUrl);
    if (options.hasInline) return [];
    return paragraphs(heading(finding, blobUrl), explanation(finding, repositoryUrl, false));
  });
  return paragraphs(
    `${plural(posted.length, 'new finding')} at ${ledger.head.slice(0, 7)}. The summary comment has the whole list.`,
    options.blocks && 'This request for changes is withdrawn by the push that fixes its cause.',
    review.failures.length > 0 && 'The review did not complete. The summary comment says what was not read.',
    listWithin(listed, MAX_LIST_CHARACTERS, '\n\n'),
    hideLedger(ledger),
  );
}

/** Those on their lines and those that block, then all the others, folded. */
function taskLists({ entries, head }: Ledger, repositoryUrl: string): string {
  function row(entry: Entry): string {
    const isOpen = entry.status === 'open';
    const title = heading(entry, isOpen ? `${repositoryUrl}/blob/${head}` : undefined);
    const text = safeLine(entry.message, entry.isInline ? REMINDER_CHARACTERS : 900);
    return `- [${isOpen ? ' ' : 'x'}] ${title} ${text}${isOpen ? '' : ` (${entry.status})`} ${marker(findingKey(entry))}`;
  }
  const isMain = ({ isInline, blocks }: Entry) => isInline || blocks;
  const main = listWithin(entries.filter(isMain).map(row), MAX_LIST_CHARACTERS / 2);
  const others = entries.filter((entry) => !isMain(entry)).map(row);
  return paragraphs(
    main,
    foldedIfAny(
      `${main ? 'Other findings' : 'Findings'} (${others.length})`,
      listWithin(others, MAX_LIST_CHARACTERS - main.length),
    ),
  );
}

function overview({ overview: sentences, lookFirst = [], steps = [] }: Ledger): string {
  const places = lookFirst.map(({ file, why }) => `- ${codeSpan(file.slice(-200))}: ${safeLine(why, 200)}`);
  const verdicts = steps.map(({ text, done }, index) => {
    const verdict = done === undefined ? 'Not checked' : done ? 'Done' : '**Not done**';
    return `${index + 1}. ${verdict}: ${safeLine(text, 300)}`;
  });
  return paragraphs(
    safeLine(sentences.join(' '), 700),
    places.length > 0 && `**Look first at**\n${places.join('\n')}`,
    steps.length > 0 && `**The linked issue's spec**\n${verdicts.join('\n')}`,
  );
}

function skippedList(skipped: Skipped[]): string {
  const groups = [...groupBy(skipped, ({ reason }) => reason)];
  const rows = groups.map(([reason, files]) => {
    const names = files.slice(0, MAX_FILES_FOR_A_REASON).map(({ file }) => codeSpan(file));
    const shown = firstWithin(names, MAX_SKIPPED_CHARACTERS / groups.length, (name) => name);
    const rest = files.length > shown.length ? ` and ${plural(files.length - shown.length, 'other')}` : '';
    return `- ${reason} (${plural(files.length, 'file')}): ${shown.join(', ')}${rest}`;
  });
  return rows.join('\n');
}

const TITLE = '### Review summary';

function hasUnread({ failures, skipped }: Review): boolean {
  return failures.length > 0 || skipped.some(({ reason }) => reason === OVER_BUDGET);
}

/** Nothing was found, left undone, unchecked or unread. */
export function isClean(review: Review): boolean {
  const { entries, steps = [] } = review.ledger;
  return entries.length === 0 && !hasUnread(review) && steps.every(({ done }) => done);
}

export function summaryBody(review: Review, repositoryUrl: string): string {
  const { ledger, skipped, annotations } = review;
  const fromChecks = annotations.map(
    (finding) => `- ${codeSpan(placeOf(finding))} ${safeLine(finding.message, 200)}`,
  );
  return paragraphs(
    TITLE,
    overview(ledger),
    headline(review),
    taskLists(ledger, repositoryUrl),
    `Commit ${ledger.head.slice(0, 7)}. ${coverage(review)}${hasUnread(review) ? ' The next push, or `/repokeeper review`, goes on with the rest.' : ''}`,
    foldedIfAny(
      `Already reported by CI (${annotations.length})`,
      listWithin(fromChecks, MAX_ANNOTATION_CHARACTERS),
    ),
    foldedIfAny(`Not read in full (${skipped.length})`, skippedList(skipped)),
    hideLedger(ledger),
  );
}

export function checkSummary(review: Review, blocks: Entry[]): string {
  const rows = blocks.map((entry) => `- ${heading(entry)}`);
  return paragraphs(
    listWithin(rows, MAX_SKIPPED_CHARACTERS),
    rows.length > 0 &&
      'Push a fix to pass this check. To accept the change as it is, a maintainer can dismiss our review and comment `/repokeeper review`.',
    overview(review.ledger),
    coverage(review),
  );
}

export const RULES_ONLY = 'A bot opened it, so it gets only a check of the rules that block.';

/** With no review beside it, the check itself has to say what is wrong. */
export function loneCheckSummary(blocks: Entry[]): string {
  const rows = blocks.map((entry) => `- ${heading(entry)} ${safeLine(entry.message, 900)}`);
  return paragraphs(listWithin(rows, MAX_LIST_CHARACTERS), 'Comment `/repokeeper review` for a full review.');
}

export function failureNote(head: string): string {
  return `The review did not complete for commit ${head.slice(0, 7)}, so nothing is known about it. A push, or \`/repokeeper review\`, tries again.`;
}

export function failedSummaryBody(ledger: Ledger, head: string, repositoryUrl: string): string {
  return paragraphs(TITLE, failureNote(head), taskLists(ledger, repositoryUrl), hideLedger(ledger));
}
