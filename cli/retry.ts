import { InputError } from '../shared/core/errors.ts';
import { requestRetry } from '../shared/runner/retry.ts';
import { requireItemReference } from './item-reference.ts';
import { print, printJson } from './output.ts';
import type { Terminal, Flags } from './terminal.ts';
import { formatItem } from '../shared/format.ts';
import { withInstallation } from './installation.ts';
import { findRecord } from '../shared/listings.ts';

export async function retry(terminal: Terminal, item: string, options: Flags) {
  await withInstallation(terminal, options, async (installation) => {
    const record = await findRecord(installation.store, requireItemReference(item));
    const { repository, number } = record;
    const tasks = await requestRetry(installation.store, record);
    if (tasks.length === 0)
      throw new InputError(`${formatItem(record)} does not wait for a person, so there is nothing to retry.`);
    const jobs = tasks.map(({ job }) => job);
    const next = await installation.start(tasks);
    if (options.json) printJson(terminal, { repository, number, jobs });
    else print(terminal.stdout, `Freed ${jobs.join(' and ')} on ${formatItem(record)}. ${next}`);
  });
}
