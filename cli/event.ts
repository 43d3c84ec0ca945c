/** Does for one event what the webhook, the queue and the job do together, for a workflow with no server. */
import * as v from 'valibot';
import { InputError } from '../shared/core/errors.ts';
import { parseJsonInput } from '../shared/core/validate.ts';
import { isSkip, type Skip } from '../shared/job.ts';
import { JOBS } from '../shared/jobs/table.ts';
import { routeOf, taskOf, type RoutedEvent } from '../shared/runner/route.ts';
import { runWithFollowUps } from '../shared/runner/run-tasks.ts';
import { MAX_DELIVERY_BYTES } from '../shared/runner/webhook.ts';
import { withRepository } from './installation.ts';
import { print } from './output.ts';
import { readTextFile } from './read-file.ts';
import type { Terminal, Flags } from './terminal.ts';
import { printReports } from './workflow/report.ts';

const PayloadSchema = v.looseObject({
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
  const route = routeOf(JOBS, name.replace(/_target$/, ''), payload);
  if ('malformed' in route) throw new InputError(`${file}: ${route.malformed}.`);
  return { ...route, commentedAt: payload.comment?.created_at };
}

export async function runEvent(
  terminal: Terminal,
  file: string | undefined,
  { name, apply = false }: Flags & { name?: string },
): Promise<void> {
  const event = await readEvent(terminal, file, name);
  if (isSkip(event)) return print(terminal.stdout, `Nothing to do: ${event.skip}.`);
  await withRepository(terminal, event.repository, { apply }, async (connected) => {
    const { services } = connected;
    const reports = await runWithFollowUps(services, taskOf(connected, event), { write: apply });
    await printReports(terminal, services.store, reports, { apply });
  });
}
