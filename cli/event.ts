/** Does for one event what the webhook, the queue and the job do together, for a workflow with no server. */
import * as v from 'valibot';
import { InputError } from '../shared/core/errors.ts';
import type { Queue } from '../shared/core/ports.ts';
import { WHOLE_REPOSITORY, type JobTask } from '../shared/core/task.ts';
import { parseInput, parseJsonInput } from '../shared/core/validate.ts';
import type { Job, JobTable } from '../shared/job.ts';
import { wasToldToIgnore } from '../shared/jobs/commands/ignored.ts';
import { isSkip } from '../shared/runner/read-item.ts';
import { previewJob } from '../shared/runner/preview.ts';
import { EventSchema, isBotNoise, routerFor } from '../shared/runner/route.ts';
import { runJob } from '../shared/runner/run.ts';
import type { Services } from '../shared/runner/services.ts';
import { MAX_DELIVERY_BYTES } from '../shared/runner/webhook.ts';
import { connect, requireCredentials } from './connect.ts';
import { describeEffects } from './effects.ts';
import { withLocalServices } from './local.ts';
import { print } from './output.ts';
import { readTextFile } from './read-file.ts';
import type { Terminal } from './terminal.ts';
import { noteOutcome } from './outcome.ts';

export interface EventOptions {
  name?: string;
  apply?: boolean;
}

const PayloadSchema = v.looseObject({
  action: v.optional(v.string()),
  comment: v.optional(v.looseObject({ created_at: v.optional(v.pipe(v.string(), v.isoTimestamp())) })),
});

/** An item that keeps changing under a job asks for it again each time. */
const MAX_JOBS = 12;

/** A workflow's store starts empty, so only the comments know that a maintainer said `ignore`. */
function heedingIgnore(jobs: JobTable): JobTable {
  const heeding = (job: Job): Job => ({
    ...job,
    async read(context) {
      const { forced, github, task } = context;
      const isExempt = forced || task.job === 'commands' || task.number === WHOLE_REPOSITORY;
      return !isExempt && (await wasToldToIgnore(github, await context.conversation()))
        ? { skip: 'A maintainer asked Repokeeper to leave it alone.' }
        : job.read(context);
    },
  });
  return Object.fromEntries(
    Object.entries(jobs).map(([kind, load]) => [kind, async () => heeding(await load())]),
  ) as JobTable;
}

async function runInTurn(terminal: Terminal, services: Services, tasks: JobTask[]): Promise<void> {
  const queue: Queue = {
    // What is put off for later has nobody to wait for it here.
    async enqueue(task, { delayMs = 0 } = {}) {
      if ('number' in task && delayMs === 0 && tasks.length < MAX_JOBS) tasks.push(task);
    },
  };
  for (const task of tasks) {
    const report = await runJob({ ...services, queue }, task);
    if (['done', 'unchanged', 'superseded'].includes(report.outcome))
      print(terminal.stdout, `${task.job}: ${report.summary}`);
    else noteOutcome(terminal, task, report);
  }
}

async function preview({ stdout }: Terminal, services: Services, tasks: JobTask[]): Promise<void> {
  for (const task of tasks) {
    const result = await previewJob(services, task);
    if (isSkip(result)) print(stdout, `${task.job}: ${result.skip}`);
    else
      print(
        stdout,
        `${task.job}: ${result.plan.summary}`,
        'With --apply, this would be written:',
        ...describeEffects(result.plan.effects),
      );
  }
}

export async function runEvent(
  terminal: Terminal,
  given: string | undefined,
  options: EventOptions,
): Promise<void> {
  const file = given ?? terminal.env.GITHUB_EVENT_PATH;
  const name = options.name ?? terminal.env.GITHUB_EVENT_NAME;
  if (!file || !name)
    throw new InputError(
      "Outside GitHub Actions, give the payload's file and --name, such as --name issues.",
    );
  const text = await readTextFile(terminal, file, MAX_DELIVERY_BYTES);
  const payload = parseJsonInput(PayloadSchema, text, file);

  const cause = `${name.replace(/_target$/, '')}.${payload.action ?? ''}`;
  const router = routerFor(cause);
  if (!router) return print(terminal.stdout, `Nothing to do: no job uses ${cause}`);
  const event = parseInput(EventSchema, payload, file);
  const item = event.issue ?? event.pull_request;
  if (!item) throw new InputError(`${file} names no issue or pull request.`);
  if (isBotNoise(cause, event)) return print(terminal.stdout, 'Nothing to do: a bot caused it.');
  if (router(event).jobs.length === 0)
    return print(terminal.stdout, 'Nothing to do: no job uses this event.');

  await withLocalServices(terminal, async (services) => {
    if (options.apply) requireCredentials(services);
    const connected = await connect(services, event.repository.full_name);
    // A run may wait its turn, or be run again days later. The command that started it still counts.
    const commentedAt = payload.comment?.created_at;
    const tasks = router(event).jobs.map((job) => ({
      ...connected.task(job, item.number, cause),
      ...(job === 'commands' && commentedAt && { firstSeenAt: commentedAt }),
    }));
    await (options.apply ? runInTurn : preview)(
      terminal,
      { ...services, jobs: heedingIgnore(services.jobs) },
      tasks,
    );
  });
}
