import type { Change, EffectOf } from '../core/effect.ts';
import { marker, markersIn } from '../core/marker.ts';
import { sameName } from '../core/subject.ts';
import { orUndefinedIfMissing } from './errors.ts';
import { requestAll } from './rest.ts';
import { type WriteTarget, write } from './write-target.ts';

const NOTE_END = ` ${marker('thread-note')}\n\n`;

/** An edit notifies nobody. Resolving the thread would need `contents: write`, which we do not ask for. */
export async function ensureThreadNotes(
  target: WriteTarget,
  { notes }: EffectOf<'thread-notes'>,
): Promise<Change[]> {
  const { github, conversation } = target;
  const comments = await requestAll(github, 'GET /pulls/{pull_number}/comments', {
    pull_number: conversation.item.number,
  });
  const changes: Change[] = [];
  for (const { id, user, body: current, in_reply_to_id: parent } of comments) {
    const key = markersIn(current).find((one) => Object.hasOwn(notes, one));
    if (!key || parent || !sameName(user?.login, github.botLogin)) continue;
    const body = `${notes[key] ? notes[key] + NOTE_END : ''}${current.split(NOTE_END).at(-1)}`;
    if (body === current) continue;
    const edit = write(target, 'PATCH /pulls/comments/{comment_id}', { comment_id: Number(id), body });
    if (await orUndefinedIfMissing(edit)) changes.push({ type: 'thread-noted', key });
  }
  return changes;
}
