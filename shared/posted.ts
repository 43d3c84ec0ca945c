import { withoutMarkers } from './core/marker.ts';
import type { RunRecord } from './core/run-record.ts';

export interface PostedText {
  title: string;
  /** Markdown, without our hidden markers. It is untrusted. */
  body: string;
}

/** The comments and reviews that a run wrote, or in shadow mode would have written. */
export function postedTexts({ shadow, plan, changes }: RunRecord): PostedText[] {
  const written = new Set(changes.flatMap((change) => ('key' in change ? change.key : [])));
  const verb = shadow ? 'Would post' : 'Posted';
  const texts = (plan?.effects ?? []).flatMap((effect) => {
    if (effect.type !== 'comment' && effect.type !== 'review') return [];
    if (!shadow && !written.has(effect.key)) return [];
    const inline = effect.type === 'review' ? effect.comments : [];
    return [
      { title: verb, body: effect.body },
      ...inline.map(({ path, line, body }) => ({ title: `${verb} on ${path}:${line}`, body })),
    ];
  });
  return texts.map(({ title, body }) => ({ title, body: withoutMarkers(body) })).filter(({ body }) => body);
}
