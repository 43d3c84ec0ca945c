import type { Change, EffectOf } from '../core/effect.ts';
import { sameName } from '../core/subject.ts';
import { ifRefused } from './errors.ts';
import { requestPage } from './rest.ts';
import { type WriteTarget, write } from './write-target.ts';

async function setCheckRun(target: WriteTarget, effect: EffectOf<'check-run'>): Promise<Change[]> {
  const { github, conversation } = target;
  const { name, commit: ref, conclusion, title, summary } = effect;
  // Two pull requests can have the same head commit.
  const external_id = String(conversation.item.number);
  const { data } = await requestPage(github, 'GET /commits/{ref}/check-runs', { ref, check_name: name });
  const ours = data.check_runs.find(
    (run) => run.external_id === external_id && sameName(`${run.app?.slug}[bot]`, github.botLogin),
  );
  if (ours?.conclusion === conclusion && ours.output.summary === summary) return [];
  const fields = { status: 'completed', conclusion, output: { title, summary } } as const;
  if (ours)
    await write(target, 'PATCH /check-runs/{check_run_id}', { ...fields, check_run_id: Number(ours.id) });
  else await write(target, 'POST /check-runs', { ...fields, name, head_sha: ref, external_id });
  return [{ type: 'check-run-set', conclusion }];
}

/** Does nothing without `checks: write`, which an installation may lack and a personal token never has. */
export function ensureCheckRun(target: WriteTarget, effect: EffectOf<'check-run'>): Promise<Change[]> {
  return setCheckRun(target, effect).catch(ifRefused([]));
}
