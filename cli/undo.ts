import { ConfigError } from '../shared/config/parse.ts';
import { DEFAULT_CONFIG, type Config } from '../shared/config/schema.ts';
import { listDocuments, readDocument } from '../shared/core/documents.ts';
import { DeferredError, GoneError, InputError, messageOf } from '../shared/core/errors.ts';
import { itemId } from '../shared/core/item-record.ts';
import { RUN_LOG_DAYS } from '../shared/core/limits.ts';
import { RUNS, type RunRecord } from '../shared/core/run-record.ts';
import { sameName, type Conversation } from '../shared/core/subject.ts';
import { openRepository } from '../shared/github/client.ts';
import { readConversation } from '../shared/github/conversation.ts';
import { isRefusal } from '../shared/github/errors.ts';
import { readConfig } from '../shared/github/config.ts';
import type { Services } from '../shared/runner/services.ts';
import { connect, requireCredentials, type Connected } from './connect.ts';
import { EXIT } from './failure.ts';
import { withInstallationServices } from './installation.ts';
import { print, printJson, progressBar, table } from './output.ts';
import type { Terminal } from './terminal.ts';
import { applyUndo } from './undo-apply.ts';
import { planUndo, type Reversal } from './undo-plan.ts';

export interface UndoOptions {
  since?: number;
  repository?: string;
  job?: string;
  project?: string;
  apply?: boolean;
  json?: boolean;
}

type ItemRuns = [RunRecord, ...RunRecord[]];

async function* candidates(
  services: Services,
  id: string | undefined,
  { since, repository }: UndoOptions,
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
async function selectRuns(
  services: Services,
  id: string | undefined,
  options: UndoOptions,
): Promise<ItemRuns[]> {
  const byItem = new Map<string, ItemRuns>();
  for await (const { plan: _, ...run } of candidates(services, id, options)) {
    if (run.changes.length === 0 || run.isUndo || (options.job ?? run.job) !== run.job) continue;
    const key = itemId(run.repositoryId, run.number);
    byItem.set(key, [...(byItem.get(key) ?? []), run] as ItemRuns);
  }
  return [...byItem.values()];
}

async function openPlace(
  services: Services,
  run: RunRecord,
): Promise<{ connected: Connected; config: Config }> {
  const named = await connect(services, run.repository);
  // The name may since have passed to another repository.
  const connected =
    named.github.id === run.repositoryId
      ? named
      : await connect(services, (await openRepository(named.github, run.repositoryId)).fullName);
  // Only two label names are needed, and a broken file must not stand in the way of an undo.
  const config = await readConfig(connected.github).catch((error: unknown) => {
    if (error instanceof ConfigError) return DEFAULT_CONFIG;
    throw error;
  });
  return { connected, config };
}

export async function undoRuns(
  terminal: Terminal,
  services: Services,
  id: string | undefined,
  options: UndoOptions,
): Promise<void> {
  if (options.apply) requireCredentials(services);
  const items = await selectRuns(services, id, options);
  const places = new Map<number, ReturnType<typeof openPlace>>();

  async function undoItem(runs: ItemRuns): Promise<Reversal[]> {
    const [first] = runs;
    const place = places.get(first.repositoryId) ?? openPlace(services, first);
    places.set(first.repositoryId, place);
    const { connected, config } = await place;
    const plan = (conversation: Conversation) => planUndo(runs, conversation, config);
    return options.apply
      ? applyUndo(services, connected, runs, plan)
      : plan(await readConversation(connected.github, first.number));
  }

  const rows: { repository: string; number: number; what: string; left?: string }[] = [];
  const advance = progressBar(terminal, options.apply ? 'Undoing' : 'Reading', items.length);
  for (const runs of items) {
    const reversals = await undoItem(runs).catch((error: unknown) => {
      const isBusy = error instanceof DeferredError && error.reason === 'busy';
      if (!isBusy && !(error instanceof GoneError || isRefusal(error))) throw error;
      terminal.exitCode ??= isBusy ? EXIT.tryAgain : EXIT.needsPerson;
      return [{ what: 'undo', left: messageOf(error) }];
    });
    const [{ repository, number }] = runs;
    rows.push(...reversals.map(({ what, left }) => ({ repository, number, what, left })));
    advance();
  }

  if (options.json) return printJson(terminal, rows);
  const verb = options.apply ? 'did' : 'would';
  const lines = table(
    rows.map(({ repository, number, what, left }) => [
      `${repository}#${number}`,
      left ? 'left' : verb,
      left ? `${what}: ${left}` : what,
    ]),
  );
  if (rows.length === 0) lines.push('There is nothing to undo.');
  else if (!options.apply) lines.push('Nothing was written. Add --apply to undo these.');
  print(terminal.stdout, lines.join('\n'));
}

export function undo(terminal: Terminal, id: string | undefined, options: UndoOptions): Promise<void> {
  if ((id === undefined) === (options.since === undefined))
    throw new InputError("Give a run's id, or --since TIME, but not both.");
  return withInstallationServices(terminal, options, (services) => undoRuns(terminal, services, id, options));
}
