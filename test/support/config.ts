import { configFrom } from '../../shared/config/load.ts';
import { CONFIG_PATH, type Config } from '../../shared/config/schema.ts';

export function parseConfig(text: string): Config {
  return configFrom({ own: { text, path: CONFIG_PATH } });
}
