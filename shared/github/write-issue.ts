import type { Change, EffectOf } from '../core/effect.ts';
import { GoneError, PermanentError, ifError } from '../core/errors.ts';
import { markersIn } from '../core/marker.ts';
import { readItem } from './conversation.ts';
import { request } from './rest.ts';
import { withMarker } from './write-comment.ts';
import type { WriteTarget } from './write-target.ts';

type Target = Omit<WriteTarget, 'conversation'>;

/** Among all that our account opened, closed ones too. The search index lags too much to be asked. */
async function findByMarker({ github: { api, address, botLogin } }: Target, key: string) {
  const query = { ...address, creator: botLogin, state: 'all', per_page: 100 } as const;
  for await (const { data } of api.paginate.iterator('GET /repos/{owner}/{repo}/issues', query)) {
    const found = data.find(({ body, pull_request }) => !pull_request && markersIn(body ?? '').includes(key));
    if (found) return found.number;
  }
  return undefined;
}

async function open(target: Target, { key, title, body }: EffectOf<'issue'>): Promise<number> {
  await target.beforeWrite();
  try {
    return (await request(target.github, 'POST /issues', { title, body: withMarker(body, key) })).data.number;
  } catch (error) {
    throw error instanceof GoneError ? new PermanentError(`Cannot open "${title}". ${error.message}`) : error;
  }
}

async function update(target: Target, number: number, effect: EffectOf<'issue'>): Promise<void> {
  const issue = await readItem(target.github, number).catch(ifError(GoneError, undefined));
  if (!issue) return;
  const body = withMarker(issue.isOpen ? effect.body : effect.closedBody, effect.key);
  if (issue.body === body) return;
  await target.beforeWrite();
  await request(target.github, 'PATCH /issues/{issue_number}', { issue_number: number, body });
}

export async function ensureIssue(target: Target, effect: EffectOf<'issue'>): Promise<Change[]> {
  const { key } = effect;
  const existing = target.posted[key] ?? (await findByMarker(target, key));
  if (existing !== undefined) await update(target, existing, effect);
  const number = existing ?? (await open(target, effect));
  return key in target.posted ? [] : [{ type: 'issue-opened', key, number }];
}
