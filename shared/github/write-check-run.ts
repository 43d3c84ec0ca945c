import type { Change, EffectOf } from '../core/effect.ts';
import { findOurCheckRun } from './pulls.ts';
import { type WriteTarget, write } from './write-target.ts';

export async function ensureCheckRun(target: WriteTarget, effect: EffectOf<'check-run'>): Promise<Change[]> {
  const { github, conversation } = target;
  const { name, commit: ref, conclusion, title, summary } = effect;
  const { number } = conversation.item;
  const ours = await findOurCheckRun(github, number, name, ref);
  if (ours?.conclusion === conclusion && ours.output.summary === summary) return [];
  const fields = { status: 'completed', conclusion, output: { title, summary } } as const;
  if (ours)
    await write(target, 'PATCH /check-runs/{check_run_id}', { ...fields, check_run_id: Number(ours.id) });
  else
    await write(target, 'POST /check-runs', { ...fields, name, head_sha: ref, external_id: String(number) });
  return [{ type: 'check-run-set', conclusion }];
}
