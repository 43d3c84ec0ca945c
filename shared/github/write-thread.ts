import type { Change, EffectOf } from '../core/effect.ts';
import { marker, markersIn } from '../core/marker.ts';
import { sameName } from '../core/subject.ts';
import { orUndefinedIfMissing } from './errors.ts';
import type { WriteTarget } from './write-target.ts';

const NOTE_END = ` ${marker('thread-note')}\n\n`;

/** An edit notifies nobody. Resolving the thread would need `contents: write`, which we do not ask for. */
export async function ensureThreadNotes(
  target: WriteTarget,
  { notes }: EffectOf<'thread-notes'>,
): Promise<Change[]> {
  const { api, address, botLogin } = target.github;
  const comments = await api.paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/comments', {
    ...address,
    pull_number: target.conversation.item.number,
    per_page: 100,
  });
  const changes: Change[] = [];
  for (const { id, user, body: current, in_reply_to_id: parent } of comments) {
    const key = markersIn(current).find((one) => Object.hasOwn(notes, one));
    if (!key || parent || !sameName(user?.login, botLogin)) continue;
    const body = `${notes[key] ? notes[key] + NOTE_END : ''}${current.split(NOTE_END).at(-1)}`;
    if (body === current) continue;
    await target.beforeWrite();
    const edited = await orUndefinedIfMissing(
      api.request('PATCH /repos/{owner}/{repo}/pulls/comments/{comment_id}', {
        ...address,
        comment_id: Number(id),
        body,
      }),
    );
    if (edited) changes.push({ type: 'thread-noted', key });
  }
  return changes;
}
