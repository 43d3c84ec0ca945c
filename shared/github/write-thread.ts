import type { Change, EffectOf } from '../core/effect.ts';
import { marker, markersIn } from '../core/marker.ts';
import { orUndefinedIfMissing } from './errors.ts';
import { readReviewComments } from './review-comments.ts';
import { withMarker } from './write-comment.ts';
import { type WriteTarget, write } from './write-target.ts';

const NOTE_END = ` ${marker('thread-note')}\n\n`;

/** An edit notifies nobody. Resolving the thread would need `contents: write`, which we do not ask for. */
export async function ensureThreadNotes(
  target: WriteTarget,
  { notes }: EffectOf<'thread-notes'>,
): Promise<Change[]> {
  const comments = await readReviewComments(target.github, target.conversation.item.number);
  const changes: Change[] = [];
  for (const { id, threadId, markers, body: current } of comments) {
    const key = markers.find((one) => Object.hasOwn(notes, one));
    if (!key || id !== threadId) continue;
    const parts = current.split(NOTE_END);
    const body = `${notes[key] ? notes[key] + NOTE_END : ''}${parts.at(-1)}`;
    // A note with a marker holds state, such as a withdrawal, which a plain note must not replace.
    const holdsState = parts.length > 1 && markersIn(parts[0]!).length > 0;
    if (body === current || holdsState) continue;
    const edit = write(target, 'PATCH /pulls/comments/{comment_id}', { comment_id: id, body });
    if (await orUndefinedIfMissing(edit)) changes.push({ type: 'thread-noted', key });
  }
  return changes;
}

export async function ensureReply(
  target: WriteTarget,
  { threadId, key, body }: EffectOf<'reply'>,
): Promise<Change[]> {
  if (key in target.posted) return [];
  const comments = await readReviewComments(target.github, target.conversation.item.number);
  if (comments.some(({ markers }) => markers.includes(key))) return [];
  const fields = { comment_id: threadId, body: withMarker(body, key) };
  const posted = await orUndefinedIfMissing(
    write(target, 'POST /pulls/{pull_number}/comments/{comment_id}/replies', fields),
  );
  return posted ? [{ type: 'comment-posted', key, commentId: Number(posted.data.id) }] : [];
}
