import type { Effect, Change } from '../shared/core/effect.ts';
import type { Plan } from '../shared/core/plan.ts';
import type { Usage } from '../shared/core/usage.ts';
import type { RunReport } from '../shared/runner/finish.ts';

export const SHADOW_MODE = 'The repository is in shadow mode.';

export interface JobOutput<Result> {
  /** Its effects are those that `--apply` writes. */
  plan: Plan<Result>;
  usage: Usage;
  /** Empty on a dry run. */
  changes: Change[];
  /** The job does not apply, and the plan's summary says why. */
  isSkipped?: boolean;
  /** Why `--apply` writes nothing, and what it would write otherwise. */
  withheld?: { reason: string; effects: Effect[] };
}

export function withhold<Result>({ plan, ...output }: JobOutput<Result>, reason: string): JobOutput<Result> {
  return { ...output, plan: { ...plan, effects: [] }, withheld: { reason, effects: plan.effects } };
}

export function outputOf<Result>(report: RunReport<Result>): JobOutput<Result> {
  const { plan, summary, usage, changes, isSkipped, run } = report;
  const output = { plan: plan ?? { summary, effects: [] }, usage, changes, isSkipped };
  return run?.shadow ? withhold(output, SHADOW_MODE) : output;
}

function quoted(text: string): string[] {
  return text.split('\n').map((line) => `    | ${line}`.trimEnd());
}

function describeEffect(effect: Effect): string[] {
  switch (effect.type) {
    case 'labels':
      return [
        ...(effect.add.length > 0 ? [`  add labels: ${effect.add.join(', ')}`] : []),
        ...(effect.remove.length > 0
          ? [`  remove labels, if we added them: ${effect.remove.join(', ')}`]
          : []),
      ];
    case 'assign':
      return [`  assign: ${effect.logins.join(', ')}`];
    case 'comment':
      return [effect.mode === 'edit' ? '  edit our comment:' : '  comment:', ...quoted(effect.body)];
    case 'reply':
      return ['  reply in a review thread:', ...quoted(effect.body)];
    case 'delete-comment':
      return [`  delete our comment ${effect.commentId}`];
    case 'react':
      return [`  react with "${effect.content}" to comment ${effect.commentId}`];
    case 'review':
      return [
        `  review (${effect.event}) with ${effect.comments.length} inline comments:`,
        ...quoted(effect.body),
      ];
    case 'dismiss-review':
      return [`  dismiss our review ${effect.reviewId}`];
    case 'thread-notes':
      return ['  mark the threads of fixed or withdrawn findings'];
    case 'check-run':
      return [`  check "${effect.name}": ${effect.conclusion}`];
    case 'close':
      return [`  close as ${effect.reason.replace('_', ' ')}`];
    case 'reopen':
      return ['  reopen'];
    case 'issue':
      return [`  keep the issue "${effect.title}":`, ...quoted(effect.body)];
    // These do not reach GitHub.
    case 'remember':
    case 'dispatch':
    case 'enqueue':
      return [];
  }
}

/** What a plan writes to GitHub, for people to read. */
function describeEffects(effects: Effect[]): string[] {
  const lines = effects.flatMap(describeEffect);
  return lines.length > 0 ? lines : ['  nothing'];
}

/** The heading and the list of what a job's run wrote, or would write. */
export function describeWrites({ plan, changes, withheld }: JobOutput<unknown>, applied: boolean): string[] {
  if (withheld?.reason === SHADOW_MODE)
    return [
      `${SHADOW_MODE} Nothing is written. In live mode it would be:`,
      ...describeEffects(withheld.effects),
    ];
  if (withheld) return [`With --apply, nothing would be written. ${withheld.reason}`];
  if (!applied) return ['With --apply, this would be written:', ...describeEffects(plan.effects)];
  return ['Written to GitHub:', ...describeEffects(changes.length > 0 ? plan.effects : [])];
}
