import type { ConfigError } from '../config/problems.ts';
import { updateDocument, stateCollection } from '../core/documents.ts';
import { DeferredError, GoneError } from '../core/errors.ts';
import { digest } from '../core/hash.ts';
import { LEASE_SECONDS } from '../core/limits.ts';
import { WHOLE_REPOSITORY } from '../core/task.ts';
import { SECOND_MS } from '../core/time.ts';
import { readConversation } from '../github/conversation.ts';
import { isRefusal } from '../github/errors.ts';
import type { Repository } from '../github/repository.ts';
import { codeBlock } from '../github/safe-markdown.ts';
import { ensureComment } from '../github/write-comment.ts';
import type { RunContext } from './context.ts';

/** Which problem was reported on which item. It is also the lock: the worker that writes it posts the report. */
interface ConfigReport {
  repositoryId: number;
  problem: string;
  number: number;
  atMs: number;
  isPosted: boolean;
}

const CONFIG_REPORTS = stateCollection<ConfigReport>('config-report', ({ repositoryId, atMs }) => ({
  repositoryId,
  atMs,
}));

function reportText(error: ConfigError): string {
  return [
    'For the maintainers: Repokeeper has paused in this repository, because its configuration on the default branch is not valid.',
    codeBlock(error.message, 'text'),
    'Nothing is lost: it catches up once the file is fixed. `repokeeper config check` tests a file before you commit it.',
  ].join('\n\n');
}

/** Says what is wrong once for each version of the problem, on the first item that it holds up. */
export async function reportBrokenConfig(
  work: RunContext,
  github: Repository,
  error: ConfigError,
): Promise<void> {
  const { services, task } = work;
  work.log.error({ problems: error.problems }, 'configuration is not valid');
  if (task.number === WHOLE_REPOSITORY || error.isShadow || services.settings.isShadow) return;

  const id = `config-report-${task.repositoryId}`;
  const problem = digest(error.problems.map(({ message }) => message));
  const atMs = services.clock.now();
  let ours: ConfigReport | undefined;
  await updateDocument(services.store, CONFIG_REPORTS, id, (last) => {
    const isKnown = last?.problem === problem;
    const isTaken = isKnown && (last.isPosted || atMs < last.atMs + LEASE_SECONDS * SECOND_MS);
    // An unfinished report is finished on the same item, where its marker shows whether it got through.
    const number = isKnown ? last.number : task.number;
    return (ours = isTaken
      ? undefined
      : { repositoryId: task.repositoryId, problem, number, atMs, isPosted: false });
  });
  if (!ours) return;

  const report = ours;
  try {
    const conversation = await readConversation(github, report.number);
    const target = {
      github,
      conversation,
      posted: {},
      beforeWrite: () => services.pacer(task.installationId),
    };
    await ensureComment(target, {
      type: 'comment',
      key: `config/${problem}`,
      body: reportText(error),
      mode: 'once',
    });
    await updateDocument(services.store, CONFIG_REPORTS, id, () => ({ ...report, isPosted: true }));
  } catch (failure) {
    // This item cannot be commented on, so the next one gets the report.
    if (failure instanceof GoneError || isRefusal(failure))
      await services.store.delete(CONFIG_REPORTS.name, id);
    else if (!(failure instanceof DeferredError)) throw failure;
  }
}
