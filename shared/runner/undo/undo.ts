/** Takes back what earlier runs changed on GitHub. */
import { ConfigError } from '../../config/problems.ts';
import { DEFAULT_CONFIG } from '../../config/schema.ts';
import { listDocuments, readDocument } from '../../core/documents.ts';
import { InputError, ifError } from '../../core/errors.ts';
import { itemId } from '../../core/item-record.ts';
import { RUN_LOG_DAYS } from '../../core/limits.ts';
import { getOrInsert } from '../../core/lists.ts';
import { RUNS, type RunRecord } from '../../core/run-record.ts';
import { sameName, type Conversation } from '../../core/subject.ts';
import { WHOLE_REPOSITORY } from '../../core/task.ts';
import { readConversation } from '../../github/conversation.ts';
import { readConfig } from '../../github/config.ts';
import { openRepository } from '../../github/repository.ts';
import type { Services } from '../services.ts';
import { connect } from '../connect.ts';
import { applyUndo } from './apply.ts';
import { planUndo, type UndoStep } from './plan.ts';

/** One run by its id, or every run since a time. */
export interface RunFilter {
  id?: string;
  since?: number;
  repository?: string;
  job?: string;
}

export type ItemRuns = [RunRecord, ...RunRecord[]];

async function* candidates(
  services: Services,
  { id, since, repository }: RunFilter,
): AsyncGenerator<RunRecord> {
  if (id === undefined) {
    const repositoryId =
      repository === undefined ? undefined : (await connect(services, repository)).github.id;
    yield* listDocuments(services.store, RUNS, { repositoryId, fromMs: since });
    return;
  }
  const run = /^\w+$/.test(id) ? await readDocument(services.store, RUNS, id) : undefined;
  if (!run)
    throw new InputError(`There is no run "${id}" in this store. Runs are kept for ${RUN_LOG_DAYS} days.`);
  if (run.isUndo)
    throw new InputError(`Run ${id} is itself an undo. To do the work again, comment a /repokeeper command.`);
  if (repository === undefined || sameName(repository, run.repository)) yield run;
}

/** The runs that changed something, by item, oldest first. */
export async function selectRuns(services: Services, options: RunFilter): Promise<ItemRuns[]> {
  const names = Object.keys(services.jobs);
  if (options.job !== undefined && !names.includes(options.job))
    throw new InputError(`"${options.job}" is not a job. The jobs are ${names.join(', ')}.`);
  const byItem = new Map<string, ItemRuns>();
  for await (const { plan: _, ...run } of candidates(services, options)) {
    if (run.changes.length === 0 || run.isUndo || (options.job ?? run.job) !== run.job) continue;
    // Undo leaves the inbox's issue open: only a person closes it.
    if (run.number === WHOLE_REPOSITORY) continue;
    const key = itemId(run.repositoryId, run.number);
    byItem.set(key, [...(byItem.get(key) ?? []), run] as ItemRuns);
  }
  return [...byItem.values()];
}

async function openRunRepository(services: Services, run: RunRecord) {
  const named = await connect(services, run.repository);
  // Another repository may have taken the name since.
  const connected =
    named.github.id === run.repositoryId
      ? named
      : await connect(services, (await openRepository(named.github, run.repositoryId)).fullName);
  // Only two label names are needed, and a broken file must not stand in the way of an undo.
  const config = await readConfig(services, connected.github).catch(ifError(ConfigError, DEFAULT_CONFIG));
  return { connected, config };
}

/** Gives a function that undoes one item's runs or, without `write`, says how it would. */
export function undoer(services: Services, write: boolean): (runs: ItemRuns) => Promise<UndoStep[]> {
  const repositories = new Map<number, ReturnType<typeof openRunRepository>>();
  return async (runs) => {
    const [first] = runs;
    const open = () => openRunRepository(services, first);
    const { connected, config } = await getOrInsert(repositories, first.repositoryId, open);
    const plan = (conversation: Conversation) => planUndo(runs, conversation, config);
    return write
      ? applyUndo(connected, runs, plan)
      : plan(await readConversation(connected.github, first.number));
  };
}
