/** The model as one run uses it: each turn is queued, budgeted, retried and counted here. */
import { DeferredError } from '../core/errors.ts';
import type { Model, ModelRun, ModelSource } from '../core/ports.ts';
import { dayOf, MINUTE_MS, SECOND_MS, systemClock } from '../core/time.ts';
import { addUsage, estimateTokens, NO_USAGE, type Usage } from '../core/usage.ts';
import { createBudget, UNLIMITED, type Allowance } from './budget.ts';
import {
  contextTooSmall,
  ESTIMATE_MARGIN,
  hasFilledContext,
  isTooFewTokens,
  longerProbe,
  type CountedRequest,
} from './context.ts';
import { NOTHING_PAUSED, openPausedWork, type Turns } from './paused.ts';
import { dollarsFor } from './prices.ts';
import { setupFault } from './provider-errors.ts';
import {
  requestKey,
  textOfReply,
  textOfRequest,
  type ModelReply,
  type ModelRequest,
  type Provider,
  type Tokens,
} from './provider.ts';
import type { Timed } from './run-stage.ts';
import type { ModelSettings } from './settings.ts';
import { createSlots } from './slots.ts';

/** Hashes and numbers take about twice the tokens of prose. */
const INPUT_MARGIN = 2;
/** A run reserves this many of the longest answers extra, which sees most runs through on one reservation. */
const SPARE_ANSWERS = 2;
/** A limit per minute passes within this. Anything longer puts the job off. */
const LONGEST_WAIT_MS = 65 * SECOND_MS;
/** The waits before each retry of one turn, when the provider names none. */
const BACK_OFF_MS = [2 * SECOND_MS, 8 * SECOND_MS, 30 * SECOND_MS];

interface Shared {
  provider: Provider;
  settings: ModelSettings;
  takeSlot: ReturnType<typeof createSlots>;
  notify?: (line: string) => void;
}

/** Undefined when the error is not worth waiting for inside the stage. */
function retryDelayMs(error: unknown, retries: number, hasPaidTurns: boolean): number | undefined {
  if (!(error instanceof DeferredError) || retries >= BACK_OFF_MS.length) return undefined;
  const isBlip = error.reason === 'outage' && hasPaidTurns && retries === 0;
  if (error.reason !== 'rate-limit' && !isBlip) return undefined;
  const delayMs = error.retryAfterMs ?? BACK_OFF_MS[retries] ?? 0;
  return delayMs <= LONGEST_WAIT_MS ? delayMs : undefined;
}

function openModel(
  { provider, settings, takeSlot, notify }: Shared,
  run: ModelRun,
  allowance: Allowance,
): Model {
  const { log, account } = run;
  const clock = account?.clock ?? run.clock ?? systemClock;
  const paused = account ? openPausedWork(account, log) : NOTHING_PAUSED;
  let usage: Usage = NO_USAGE;
  let waitedMs = 0;

  async function paidTurn(request: ModelRequest, timed: Timed): Promise<ModelReply> {
    run.signal.throwIfAborted();
    const price = settings.prices[request.tier];
    const inputTokens = estimateTokens(textOfRequest(request));
    const most = { inputTokens: inputTokens * INPUT_MARGIN, outputTokens: request.maxOutputTokens };
    const spend = await allowance.reserve(dollarsFor(price, most));
    return timed(async (timeout) => {
      const signal = AbortSignal.any([run.signal, timeout]);
      let tokens: Partial<Tokens> | undefined;
      try {
        const reply = await provider.generate(request, signal);
        const written = reply.failure?.kind === 'cut-off' ? Infinity : estimateTokens(textOfReply(reply));
        tokens = reply.tokens ?? { inputTokens, outputTokens: Math.min(written, request.maxOutputTokens) };
        return reply;
      } finally {
        // A call that we abort is billed all the same, and nobody says for how much.
        if (signal.aborted) tokens = { inputTokens };
        const dollars = tokens ? dollarsFor(price, tokens) : 0;
        if (tokens) usage = addUsage(usage, { ...NO_USAGE, ...tokens, turns: 1, dollars });
        spend(signal.aborted ? dollarsFor(price, most) : dollars);
        // The SDKs report an abort in their own words, some of which read like an outage.
        signal.throwIfAborted();
      }
    });
  }

  async function wait(delayMs: number, cause: string): Promise<void> {
    log.warn({ delayMs, cause }, 'Waiting for the model');
    notify?.(`${cause} Trying again in ${Math.ceil(delayMs / SECOND_MS)} s.`);
    waitedMs += delayMs;
    // In steps, so that an aborted run stops soon.
    for (let leftMs = delayMs; leftMs > 0 && !run.signal.aborted; leftMs -= SECOND_MS)
      await clock.sleep(Math.min(leftMs, SECOND_MS));
  }

  async function retriedTurn(request: ModelRequest, timed: Timed): Promise<ModelReply> {
    for (let retries = 0; ; retries++) {
      try {
        return await paidTurn(request, timed);
      } catch (error) {
        const delayMs = retryDelayMs(error, retries, usage.turns > 0);
        if (delayMs === undefined) throw error;
        const isLimit = (error as DeferredError).reason === 'rate-limit';
        await wait(delayMs, isLimit ? 'The model is rate limited.' : 'The model is unavailable.');
      }
    }
  }

  /** Fails unless the server read the whole prompt. */
  async function wholeTurn(
    request: ModelRequest,
    timed: Timed,
    previous?: CountedRequest,
  ): Promise<ModelReply> {
    const reply = await retriedTurn(request, timed);
    const counted = reply.tokens?.inputTokens;
    if (!counted || !settings.mayCutPrompts) return reply;
    if (hasFilledContext(request, reply))
      throw setupFault(contextTooSmall(request, 'It was full before the answer ended.', counted));
    const probe = longerProbe(request, reply, settings.contextTokens);
    const wasCut =
      isTooFewTokens({ request, counted }, previous) ||
      (probe && ((await retriedTurn(probe, timed)).tokens?.inputTokens ?? 0) <= counted);
    if (!wasCut) return reply;
    throw setupFault(contextTooSmall(request, `The server cut the prompt to ${counted} tokens.`, counted));
  }

  /** A job that ran out of time behind other jobs or a rate limit is put off: the item is not at fault. */
  function blameWaiting(error: unknown): unknown {
    if (error !== run.signal.reason || error instanceof DeferredError || waitedMs < MINUTE_MS) return error;
    return new DeferredError('rate-limit', 'The job ran out of time while it waited for the model.');
  }

  return {
    maxPromptTokens: Math.floor((settings.contextTokens - settings.maxOutputTokens) / ESTIMATE_MARGIN),

    async run(stage, input) {
      const { runStage } = await import('./run-stage.ts');
      const turns: Turns = {};
      let previous: CountedRequest | undefined;
      let skill = '';
      async function takeTurn(request: ModelRequest, timed: Timed): Promise<ModelReply> {
        skill = request.skill;
        const key = requestKey(request);
        const reply = (await paused.savedReply(key)) ?? (await wholeTurn(request, timed, previous));
        if (reply.tokens) previous = { request, counted: reply.tokens.inputTokens };
        return (turns[key] = reply);
      }

      let release: (() => void) | undefined;
      const queuedAtMs = performance.now();
      try {
        // A stage keeps its slot between turns, so that a local server keeps the conversation in its cache.
        release = await takeSlot(run.signal).finally(() => (waitedMs += performance.now() - queuedAtMs));
        const today = dayOf(run.nowMs ?? clock.now());
        const answer = await runStage(stage, input, { settings, today, takeTurn });
        await paused.endStage(skill, turns);
        return answer;
      } catch (thrown) {
        const error = blameWaiting(thrown);
        await paused.endStage(skill, turns, error);
        throw error;
      } finally {
        release?.();
      }
    },

    // What fails here fails again in the first turn, which reports it.
    warmUp: () => void Promise.allSettled([import('./run-stage.ts'), provider.load?.()]),
    usage: () => usage,
    close: () =>
      allowance.close().catch((error: unknown) => {
        log.warn({ err: error }, 'The budget was not updated, so all that the run reserved counts as spent');
      }),
  };
}

export function createModelSource(
  provider: Provider,
  settings: ModelSettings,
  notify?: Shared['notify'],
): ModelSource {
  const spareDollars = dollarsFor(settings.prices.strong, {
    outputTokens: SPARE_ANSWERS * settings.maxOutputTokens,
  });
  const budget = createBudget(settings.limits, spareDollars);
  const shared = { provider, settings, notify, takeSlot: createSlots(settings.parallelRequests) };
  return {
    parallelRequests: settings.parallelRequests,
    open: (run) => openModel(shared, run, run.account ? budget(run.account) : UNLIMITED),
  };
}
