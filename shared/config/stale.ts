import * as v from 'valibot';
import { count, flag, LabelName, names, option, section, text } from './fields.ts';

const Day = v.pipe(v.string(), v.isoDate('Write the date as 2027-01-31'));

/** Bounded, so that a closing date is always a real date. */
const days = (fallback: number, description: string) =>
  option(v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(36_500)), fallback, description);

const optional = <Schema extends v.GenericSchema>(schema: Schema, description: string) =>
  v.nullish(v.pipe(schema, v.description(description)));

/** The options that every kind of abandoned item has. */
function policy(warnAfterDays: number, warning: string, closing: string) {
  return {
    warnAfterDays: days(warnAfterDays, 'Silent days before the warning.'),
    closeAfterDays: days(7, 'Days from the warning to the closing.'),
    close: flag(true, '`false` warns and never closes.'),
    warning: text(
      warning,
      'The warning. `{days}` and `{date}` are filled in. Without `{date}`, the closing date and how to object are added.',
    ),
    closing: text(closing, 'The comment posted on closing. Empty posts none.'),
    exemptLabels: names([], 'Labels that exempt this kind of item, beside `exempt.labels`.'),
    onlyLabels: names([], 'Only items with all of these labels are warned.'),
    anyOfLabels: names([], 'Only items with at least one of these labels are warned.'),
  };
}

const WAY_BACK = 'If you opened it, reply here or comment `/repokeeper reopen`, and it will be reopened.';

export const StaleSection = section('Closing what was abandoned.', {
  enabled: flag(true, 'Whether this job runs.'),
  maxActions: count(30, 'The most warnings and closes in one run.'),
  waitingOnMaintainers: option(
    v.picklist(['list', 'close']),
    'list',
    '`close` warns and closes whatever is inactive, whoever it waits on.',
  ),
  autoCloseDays: days(3, 'Days from the notice on a spam or empty issue to its closing.'),
  autoCloseText: text(
    `Nobody objected to the notice above, so this issue is now closed. ${WAY_BACK}`,
    'The comment posted on closing such an issue. Empty posts none.',
  ),
  closedLabel: optional(LabelName, 'A label to add on closing. It comes off when the item is reopened.'),
  pullRequests: section('Pull requests that wait on their author.', {
    enabled: flag(true, 'Whether they are warned and closed.'),
    ...policy(
      30,
      'This pull request has had no activity for {days} days.',
      `This pull request is now closed because nothing followed the warning. Thank you for the work. ${WAY_BACK}`,
    ),
  }),
  needsInfo: section('Issues whose reporter has not answered a request for details.', {
    enabled: flag(true, 'Whether they are warned and closed.'),
    ...policy(
      14,
      'This issue still needs the details asked for above, and has had no activity for {days} days.',
      `This issue is now closed because it cannot be worked on without those details. ${WAY_BACK}`,
    ),
  }),
  issues: section('Issues that are merely inactive.', {
    enabled: optional(
      v.boolean(),
      'Whether they are warned and closed. Unset, only with `waitingOnMaintainers: close`.',
    ),
    ...policy(
      60,
      'This issue has had no activity for {days} days.',
      `This issue is now closed because nothing followed the warning. ${WAY_BACK}`,
    ),
  }),
  exempt: section('Items that are never warned or closed.', {
    labels: names([], 'Items with any of these labels.'),
    milestones: names(['*'], 'Items in any of these milestones. `*` is any milestone.'),
    assignees: names(['*'], 'Items assigned to any of these logins. `*` is anyone.'),
    authors: names([], 'Items opened by any of these logins.'),
    drafts: flag(true, 'Draft pull requests.'),
    thumbsUp: count(5, 'Items with at least this many thumbs-up. 0 turns it off.', 0),
    linkedFix: flag(true, 'Issues that an open pull request will close.'),
    confirmed: flag(true, 'Items with a label such as `confirmed`, `reproducible`, `security` or `pinned`.'),
    createdBefore: optional(Day, 'Items opened before this day.'),
  }),
});
