import { writeFileSync } from 'node:fs';
import { listDocuments } from '../shared/core/documents.ts';
import { GoneError, InputError, recoverIf } from '../shared/core/errors.ts';
import { ITEMS } from '../shared/core/item-record.ts';
import type { Services } from '../shared/runner/services.ts';
import { connect } from '../shared/runner/connect.ts';
import { dataFolders } from './data-directory.ts';
import type { Terminal } from './terminal.ts';

const MAX_REPOSITORIES_ASKED = 10;

/** True if the store is empty, or this host knows one of its repositories under the same name and id. */
async function holdsOwnData(services: Services): Promise<boolean> {
  const asked = new Set<number>();
  for await (const { repository, repositoryId } of listDocuments(services.store, ITEMS, {})) {
    if (asked.has(repositoryId)) continue;
    if (asked.add(repositoryId).size > MAX_REPOSITORIES_ASKED) break;
    const isUnknown = (error: unknown) => error instanceof GoneError || error instanceof InputError;
    const connected = await connect(services, repository).catch(recoverIf(isUnknown, undefined));
    if (connected?.github.id === repositoryId) return true;
  }
  return asked.size === 0;
}

/**
 * Whether this GitHub host may use the data folder's root, which `services` has open. Release 0.1.0 did not
 * record whose a folder is, so an unclaimed one goes to the host whose repositories it holds.
 */
export async function claimDataRoot(terminal: Terminal, services: Services): Promise<boolean> {
  const { host, owner, ownerFile } = dataFolders(terminal);
  if (owner) return owner === host;
  const isOwn = await holdsOwnData(services).catch(() => undefined);
  // GitHub is out of reach. The next command decides, and this one reports the fault.
  if (isOwn === undefined) return true;
  if (isOwn) writeFileSync(ownerFile, `${host}\n`);
  return isOwn;
}
