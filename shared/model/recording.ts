/** Model replies kept in a file, one JSON line a turn, so that a run can be repeated with no key and no bill. */
import { appendFile, readFile } from 'node:fs/promises';
import * as v from 'valibot';
import { InputError, cannot } from '../core/errors.ts';
import { UsageSchema } from '../core/usage.ts';
import { parseJsonLines } from '../core/validate.ts';
import { requestKey, type Provider } from './provider.ts';

const FORMAT_VERSION = 1;

const TurnSchema = v.object({
  formatVersion: v.literal(FORMAT_VERSION),
  request: v.string(),
  reply: v.object({
    text: v.string(),
    calls: v.array(
      v.object({ id: v.optional(v.string()), name: v.string(), input: v.optional(v.unknown(), {}) }),
    ),
    failure: v.optional(v.object({ kind: v.picklist(['blocked', 'cut-off']), reason: v.string() })),
    tokens: v.optional(v.omit(UsageSchema, ['turns', 'dollars'])),
    original: v.optional(v.unknown()),
  }),
});

/** Only a digest of the prompt is kept. A changed skill, schema or input is a different request. */
export async function recordingProvider(provider: Provider, path: string): Promise<Provider> {
  async function append(text: string) {
    await appendFile(path, text, { mode: 0o600 }).catch(cannot(`write the model recording ${path}`));
  }
  // Finds a bad path before a turn is paid for.
  await append('');
  return {
    async generate(request, signal) {
      const reply = await provider.generate(request, signal);
      const turn = {
        formatVersion: FORMAT_VERSION,
        skill: request.skill,
        request: requestKey(request),
        reply,
      };
      await append(`${JSON.stringify(turn)}\n`);
      return reply;
    },
  };
}

/** Where a request was recorded twice, as after a failed attempt, the later reply is given. */
export async function replayingProvider(path: string): Promise<Provider> {
  const text = await readFile(path, 'utf8').catch(cannot(`read the model recording ${path}`));
  const replies = new Map(parseJsonLines(TurnSchema, text, path).map((turn) => [turn.request, turn.reply]));
  return {
    async generate(request) {
      const reply = replies.get(requestKey(request));
      if (reply) return reply;
      throw new InputError(
        `${path} has no reply to this ${request.skill} request: the skill or its input has changed. Record it again.`,
      );
    },
  };
}
