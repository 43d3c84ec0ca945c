/** Does for one event what the webhook, the queue and the job do together, for a workflow with no server. */
import * as v from 'valibot';
import { InputError } from '../shared/core/errors.ts';
import { EventSchema } from '../shared/core/event.ts';
import { parseInput, parseJsonInput } from '../shared/core/validate.ts';
import { isSkip } from '../shared/job.ts';
import { JOBS } from '../shared/jobs/table.ts';
import { routedEvents, routeOf } from '../shared/runner/route.ts';
import { runWithFollowUps } from '../shared/runner/run-tasks.ts';
import { MAX_DELIVERY_BYTES } from '../shared/runner/webhook.ts';
import { connect, requireCredentials } from '../shared/runner/connect.ts';
import { describeWrites, outputOf } from './effects.ts';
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
  if (!routedEvents(JOBS).includes(cause))
    return print(terminal.stdout, `Nothing to do: no job uses ${cause}`);
  const event = parseInput(EventSchema, payload, file);
  const item = event.issue ?? event.pull_request;
  if (!item) throw new InputError(`${file} names no issue or pull request.`);
  const route = routeOf(JOBS, cause, event);
  if (isSkip(route)) return print(terminal.stdout, `Nothing to do: ${route.skip}.`);

  await withLocalServices(terminal, async (services) => {
    if (options.apply) requireCredentials(services);
    const connected = await connect(services, event.repository.full_name);
    const task = { ...connected.task(route.job, item.number, cause), next: route.next, intent: route.intent };
    // A run may wait its turn, or be run again days later. The command that started it still counts.
    task.firstSeenAt = payload.comment?.created_at ?? task.firstSeenAt;
    for (const report of await runWithFollowUps(services, task, { write: options.apply ?? false })) {
      if (!['done', 'unchanged', 'superseded'].includes(report.outcome)) noteOutcome(terminal, report);
      else print(terminal.stdout, `${report.task.job}: ${report.summary}`);
      const isWorthShowing = report.plan && (!options.apply || report.run?.shadow);
      if (isWorthShowing) print(terminal.stdout, ...describeWrites(outputOf(report), false));
    }
  });
}
