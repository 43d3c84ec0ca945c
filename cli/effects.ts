import type { Effect } from '../shared/core/effect.ts';

function quoted(text: string): string[] {
  return text.split('\n').map((line) => `    | ${line}`.trimEnd());
}

function describeEffect(effect: Effect): string[] {
  switch (effect.type) {
    case 'labels':
      return effect.add.length > 0 || effect.remove.length > 0
        ? [
            ...(effect.add.length > 0 ? [`  add labels: ${effect.add.join(', ')}`] : []),
            ...(effect.remove.length > 0
              ? [`  remove labels, if we added them: ${effect.remove.join(', ')}`]
              : []),
          ]
        : [];
    case 'assign':
      return [`  assign: ${effect.logins.join(', ')}`];
    case 'comment':
      return [effect.mode === 'edit' ? '  edit our comment:' : '  comment:', ...quoted(effect.body)];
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
      return ['  mark the threads of fixed findings'];
    case 'check-run':
      return [`  check "${effect.name}": ${effect.conclusion}`];
    case 'close':
      return [`  close as ${effect.reason.replace('_', ' ')}`];
    case 'reopen':
      return ['  reopen'];
    // These two do not reach GitHub.
    case 'dispatch':
    case 'enqueue':
      return [];
  }
}

/** What a plan writes to GitHub, for people to read. */
export function describeEffects(effects: Effect[]): string[] {
  const lines = effects.flatMap(describeEffect);
  return lines.length > 0 ? lines : ['  nothing'];
}
