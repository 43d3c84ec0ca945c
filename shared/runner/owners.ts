import { isAllowedOwner } from '../config/environment.ts';
import type { Services } from './services.ts';

/** A token reaches only what its holder chose. An App can be installed by strangers, so it serves its owner by default. */
export async function servesRepository({ settings, github }: Services, fullName: string): Promise<boolean> {
  if (!github.app) return true;
  return isAllowedOwner(settings.allowedOwners ?? [(await github.identity()).owner ?? ''], fullName);
}
