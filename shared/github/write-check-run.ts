import type { Change, EffectOf } from '../core/effect.ts';
import { sameName } from '../core/subject.ts';
import { isRefusal } from './errors.ts';
import type { WriteTarget } from './write-target.ts';

async function write(target: WriteTarget, effect: EffectOf<'check-run'>): Promise<Change[]> {
  const { api, address, botLogin } = target.github;
  const { name, commit, conclusion, title, summary } = effect;
  // Two pull requests can have the same head commit.
  const externalId = String(target.conversation.item.number);
  const { data } = await api.request('GET /repos/{owner}/{repo}/commits/{ref}/check-runs', {
    ...address,
    ref: commit,
    check_name: name,
    per_page: 100,
  });
  const ours = data.check_runs.find(
    (run) => run.external_id === externalId && sameName(`${run.app?.slug}[bot]`, botLogin),
  );
  if (ours?.conclusion === conclusion && ours.output.summary === summary) return [];

  const fields = { ...address, status: 'completed', conclusion, output: { title, summary } } as const;
  await target.beforeWrite();
  if (ours) {
    await api.request('PATCH /repos/{owner}/{repo}/check-runs/{check_run_id}', {
      ...fields,
      check_run_id: Number(ours.id),
    });
  } else {
    await api.request('POST /repos/{owner}/{repo}/check-runs', {
      ...fields,
      name,
      head_sha: commit,
      external_id: externalId,
    });
  }
  return [{ type: 'check-run-set', conclusion }];
}

/** Does nothing without `checks: write`, which an installation may lack and a personal token never has. */
export function ensureCheckRun(target: WriteTarget, effect: EffectOf<'check-run'>): Promise<Change[]> {
  return write(target, effect).catch((error: unknown) => {
    if (isRefusal(error)) return [];
    throw error;
  });
}
