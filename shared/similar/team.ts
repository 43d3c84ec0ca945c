import { hasName } from '../core/subject.ts';
import { readFile } from '../github/reads.ts';
import type { Repository } from '../github/repository.ts';
import type { ItemIndex } from './index/item-index.ts';

export const TEAM_PATH = '.github/TEAM_MEMBERS';
const MAX_LOGINS = 5000;

/** One login a line, or several with commas or spaces. `@` is optional, and `#` starts a comment. */
function parseTeam(text: string): string[] {
  return text
    .replace(/#.*/g, '')
    .split(/[\s,]+/)
    .flatMap((word) => /^@?(\w[\w-]{0,38})$/.exec(word)?.[1] ?? [])
    .slice(0, MAX_LOGINS);
}

export async function readCurrentTeam(github: Repository): Promise<string[]> {
  return parseTeam((await readFile(github, TEAM_PATH)) ?? '');
}

export async function refreshTeam(index: ItemIndex, github: Repository, nowMs: number): Promise<void> {
  index.team = { logins: await readCurrentTeam(github), readAtMs: nowMs };
}

/** The index's copy spares most events a request. A yes is checked now, and a no before anything is written. */
export async function seemsOnTeam(index: ItemIndex, github: Repository, login: string, nowMs: number) {
  const isListed = () => hasName(index.team?.logins ?? [], login);
  if (!index.team || isListed()) await refreshTeam(index, github, nowMs);
  return isListed();
}
