import { loadConfig } from '../config/load.ts';
import type { Config } from '../config/schema.ts';
import { filesOnGitHub } from './reads.ts';
import type { RepositoryClient } from './repository.ts';

export function readConfig(github: RepositoryClient): Promise<Config> {
  return loadConfig(filesOnGitHub(github));
}
