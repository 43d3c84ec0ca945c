/** Does for one event what the webhook, the queue and the job do together, for a workflow with no server. */
import * as v from 'valibot';
import { InputError } from '../shared/core/errors.ts';
import { EventSchema, itemNumberOf } from '../shared/core/event.ts';
import { parseInput, parseJsonInput } from '../shared/core/validate.ts';
import { isSkip, type Skip } from '../shared/job.ts';
import { JOBS } from '../shared/jobs/table.ts';
import { connect, requireCredentials } from '../shared/runner/connect.ts';
import { routedEvents, routeOf, taskOf, type RoutedEvent } from '../shared/runner/route.ts';
import { runWithFollowUps } from '../shared/runner/run-tasks.ts';
import { MAX_DELIVERY_BYTES } from '../shared/runner/webhook.ts';
import { withLocalServices } from './local.ts';
import { print } from './output.ts';
import { readTextFile } from './read-file.ts';
import type { Terminal, Flags } from './terminal.ts';
import { printReports } from './workflow/report.ts';

const PayloadSchema = v.looseObject({
  action: v.optional(v.string()),
  comment: v.optional(v.looseObject({ created_at: v.optional(v.pipe(v.string(), v.isoTimestamp())) })),
});

export async function readEvent(
  terminal: Terminal,
  file = terminal.env.GITHUB_EVENT_PATH,
  name = terminal.env.GITHUB_EVENT_NAME,
): Promise<RoutedEvent | Skip> {
  if (!file || !name)
    throw new InputError(
      "Outside GitHub Actions, give the payload's file and --name, such as --name issues.",
    );
  const payload = parseJsonInput(PayloadSchema, await readTextFile(terminal, file, MAX_DELIVERY_BYTES), file);
  const cause = `${name.replace(/_target$/, '')}.${payload.action ?? ''}`;
  if (!routedEvents(JOBS).includes(cause)) return { skip: `no job uses ${cause}` };
  const event = parseInput(EventSchema, payload, file);
  const number = itemNumberOf(event);
  if (!number) throw new InputError(`${file} names no issue or pull request.`);
  const repository = event.repository.full_name;
  return {
    ...routeOf(JOBS, cause, event),
    repository,
    number,
    cause,
    commentedAt: payload.comment?.created_at,
  };
}

export async function runEvent(
  terminal: Terminal,
  file: string | undefined,
  { name, apply = false }: Flags & { name?: string },
): Promise<void> {
  const event = await readEvent(terminal, file, name);
  if (isSkip(event)) return print(terminal.stdout, `Nothing to do: ${event.skip}.`);
  await withLocalServices(terminal, async (services) => {
    if (apply) requireCredentials(services);
    const task = taskOf(await connect(services, event.repository), event);
    const reports = await runWithFollowUps(services, task, { write: apply });
    await printReports(terminal, services.store, reports, { apply });
  });
}
