/** The `fetch` that both SDKs use. It bounds a reply, and keeps the headers and body of an error, which they lose. */
import * as v from 'valibot';
import { readAtMost } from '../core/streams.ts';
import { SECOND_MS } from '../core/time.ts';
import { parseJson } from '../core/validate.ts';

/** Several times the longest answer that a model can write. */
const MAX_REPLY_BYTES = 2_000_000;

/** The provider answered with an error. */
export class HttpFailure extends Error {
  readonly status: number;
  /** The whole body, with its machine-readable codes. */
  readonly body: string;
  readonly retryAfterMs: number | undefined;

  constructor(status: number, body: string, retryAfter?: string | null) {
    super(errorIn(parseJson(body))?.message ?? body);
    this.status = status;
    this.body = body;
    const seconds = Number(retryAfter ?? /"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]);
    this.retryAfterMs = seconds > 0 ? Math.ceil(seconds * SECOND_MS) : undefined;
  }
}

/** The model began to answer, so the turn is billed, but the reply cannot be read. */
export class BrokenReply extends Error {}

const ErrorBody = v.object({ error: v.object({ message: v.string(), code: v.optional(v.unknown()) }) });
const ErrorInChoice = v.object({ choices: v.tuple([ErrorBody]) });

function errorIn(json: unknown) {
  if (v.is(ErrorInChoice, json)) return json.choices[0].error;
  return v.is(ErrorBody, json) ? json.error : undefined;
}

async function readBody({ body }: Response): Promise<string> {
  const bytes = await readAtMost(body ?? [], MAX_REPLY_BYTES).catch(() => {
    throw new BrokenReply('the connection dropped');
  });
  if (!bytes) throw new BrokenReply(`it is over ${MAX_REPLY_BYTES} bytes`);
  return new TextDecoder().decode(bytes);
}

export const fetchReply: typeof fetch = async (input, init) => {
  const response = await fetch(input, init);
  if (!response.ok) {
    const body = await readBody(response).catch(() => '');
    throw new HttpFailure(response.status, body, response.headers.get('retry-after'));
  }
  const body = await readBody(response);
  const json = parseJson(body);
  if (json === undefined) {
    if (/^\s*(?:\{|$)/.test(body)) throw new BrokenReply('its JSON is incomplete');
    throw new HttpFailure(response.status, 'This address answers with something other than JSON.');
  }
  // A gateway that has already sent its 200 puts the error in the body.
  const error = errorIn(json);
  if (error) throw new HttpFailure(Number(error.code) >= 400 ? Number(error.code) : 502, body);
  return new Response(body, { headers: { 'content-type': 'application/json' } });
};

/** An SDK may wrap what `fetchReply` threw. */
export function unwrapped(error: unknown): unknown {
  const cause = error instanceof Error ? error.cause : undefined;
  return cause instanceof HttpFailure || cause instanceof BrokenReply ? cause : error;
}
