import type { Change, EffectOf } from '../core/effect.ts';
import { MAX_COMMENT_CHARACTERS } from '../core/limits.ts';
import { marker } from '../core/marker.ts';
import { commentsIn } from '../core/subject.ts';
import { orUndefinedIfMissing } from './errors.ts';
import { request } from './rest.ts';
import { type WriteTarget, write } from './write-target.ts';

const CUT_NOTE = '\n\n(Cut: GitHub takes no longer comment.)';

export function withMarker(body: string, key: string): string {
  const ending = `\n\n${marker(key)}`;
  const room = MAX_COMMENT_CHARACTERS - ending.length;
  return (body.length <= room ? body : body.slice(0, room - CUT_NOTE.length) + CUT_NOTE) + ending;
}

export async function ensureComment(target: WriteTarget, effect: EffectOf<'comment'>): Promise<Change[]> {
  const { key, mode } = effect;
  const body = withMarker(effect.body, key);
  // Ours is found by its marker, or by the id we noted if GitHub does not list it yet.
  const listed = commentsIn(target.conversation).findLast(({ markers }) => markers.includes(key));
  const id = listed?.id ?? target.posted[key];
  if (id !== undefined) {
    if (mode === 'once') return [];
    const read = () => request(target.github, 'GET /issues/comments/{comment_id}', { comment_id: id });
    const previousBody = listed?.body ?? (await orUndefinedIfMissing(read()))?.data.body;
    if (previousBody === body) return [];
    if (previousBody !== undefined) {
      const edit = write(target, 'PATCH /issues/comments/{comment_id}', { comment_id: id, body });
      return (await orUndefinedIfMissing(edit))
        ? [{ type: 'comment-edited', key, commentId: id, previousBody }]
        : [];
    }
  }
  if (mode === 'edit') return [];
  const { data } = await write(target, 'POST /issues/{issue_number}/comments', { body });
  return [{ type: 'comment-posted', key, commentId: Number(data.id) }];
}

export async function ensureCommentDeleted(
  target: WriteTarget,
  { commentId }: EffectOf<'delete-comment'>,
): Promise<Change[]> {
  if (!commentsIn(target.conversation).some(({ id, actor }) => id === commentId && actor?.isUs)) return [];
  const deletion = write(target, 'DELETE /issues/comments/{comment_id}', { comment_id: commentId });
  return (await orUndefinedIfMissing(deletion)) ? [{ type: 'comment-deleted', commentId }] : [];
}

/** GitHub keeps one reaction of a kind for each account, and answers 200 rather than 201 to a repeat. */
export async function ensureReaction(target: WriteTarget, effect: EffectOf<'react'>): Promise<Change[]> {
  const { commentId, content, inThread } = effect;
  const reaction = write(target, `POST /${inThread ? 'pulls' : 'issues'}/comments/{comment_id}/reactions`, {
    comment_id: commentId,
    content,
  });
  return (await orUndefinedIfMissing(reaction))?.status === 201 ? [{ type: 'reacted', commentId }] : [];
}
