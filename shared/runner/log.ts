import { pino, type DestinationStream } from 'pino';
import type { Environment, Log } from '../core/ports.ts';
import { maskSecrets } from '../text/secrets.ts';

const SEVERITIES: Record<string, string> = { info: 'INFO', warn: 'WARNING', error: 'ERROR' };
const SECRET_SETTING = /^(GITHUB|GEMINI|GOOGLE|OPENAI|REPOKEEPER)_.*(TOKEN|SECRET|KEY|CHAT_URL|EVENT_URL)/;
/** Anything shorter would blank out ordinary words. */
const MIN_SECRET_LENGTH = 8;

/** JSON lines that Cloud Logging reads. Our own secrets, and anything shaped like one, are masked in every field. */
export function createLog(env: Environment, destination?: DestinationStream): Log {
  const secrets = Object.entries(env).flatMap(([name, value = '']) =>
    SECRET_SETTING.test(name) && value.length >= MIN_SECRET_LENGTH ? value : [],
  );
  const mask = (_key: string, value: unknown) =>
    typeof value === 'string'
      ? maskSecrets(secrets.reduce((text, secret) => text.replaceAll(secret, '[secret]'), value))
      : value;
  return pino(
    {
      base: undefined,
      messageKey: 'message',
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: {
        level: (label) => ({ severity: SEVERITIES[label] }),
        // Masked value by value: a pattern run over the whole line could swallow a quote and break the JSON.
        log: (fields) => JSON.parse(JSON.stringify(fields, mask)) as Record<string, unknown>,
      },
    },
    destination,
  );
}
