/** The tool loop: one stage, from its skill and input to a checked answer. */
import type { Stage, StageInput } from '../core/ports.ts';
import { maskSecrets } from '../text/secrets.ts';
import { SECOND_MS } from '../core/time.ts';
import { BYTES_PER_TOKEN, estimateTokens } from '../core/usage.ts';
import { judgeAnswer } from './answer.ts';
import { ESTIMATE_MARGIN } from './context.ts';
import { FENCE_RULE, fence, fenceSections } from './fence.ts';
import { plainJsonSchema } from './json-schema.ts';
import { jsonValuesIn } from './json.ts';
import {
  SUBMIT_TOOL,
  textOfReply,
  textOfRequest,
  withNote,
  type Message,
  type ModelReply,
  type ModelRequest,
} from './provider.ts';
import type { ModelSettings } from './settings.ts';
import { loadSkill, type Skill } from './skill.ts';
import { answerCalls } from './tool-calls.ts';

const LAST_TURN = 'This is your last turn, and there are no tools. Give your answer now, as JSON.';
/** Every turn pays again for all that was read before it. */
const MAX_READ_CHARACTERS = 200_000;
/** With less room than this in the context, another read is not worth its turn. */
const MIN_ROOM_CHARACTERS = 2000;
/** The rest of a stage's time is kept for its answer. */
const SHARE_OF_TIME_FOR_TOOLS = 0.6;
const MAX_PROBLEM_CHARACTERS = 2000;

/** Runs one request within the stage's remaining time. Waiting between requests is not counted. */
export type Timed = <Value>(send: (signal: AbortSignal) => Promise<Value>) => Promise<Value>;

export interface StageRun {
  settings: ModelSettings;
  /** As `2027-01-31`. */
  today: string;
  takeTurn(request: ModelRequest, timed: Timed): Promise<ModelReply>;
}

/** The model gave no usable answer. It costs the job an attempt. */
export class ModelAnswerError extends Error {
  override name = 'ModelAnswerError';
}

function stageTimer(skill: Skill, seconds = skill.timeoutSeconds) {
  const limitMs = seconds * SECOND_MS;
  let usedMs = 0;
  const timed: Timed = async (send) => {
    const startedAtMs = performance.now();
    const timeout = new AbortController();
    const message = `The model did not finish ${skill.name} in ${seconds} s. REPOKEEPER_MODEL_TIMEOUT_SECONDS allows it more.`;
    const timer = setTimeout(
      () => timeout.abort(new ModelAnswerError(message)),
      Math.max(0, limitMs - usedMs),
    );
    try {
      return await send(timeout.signal);
    } finally {
      clearTimeout(timer);
      usedMs += performance.now() - startedAtMs;
    }
  };
  return { timed, hasTimeToRead: () => usedMs < limitMs * SHARE_OF_TIME_FOR_TOOLS };
}

/** The first request, with tools and without. What changes least comes first, so that the provider can cache it. */
function firstRequests<Answer>(skill: Skill, stage: Stage<Answer>, input: StageInput<Answer>, run: StageRun) {
  const tools = (input.tools ?? []).map(({ name, description, parameters }) => ({
    name,
    description,
    parameters: plainJsonSchema(parameters),
  }));
  const turns =
    tools.length > 0 &&
    `You have ${skill.maxTurns} turns, and the last has no tools. One turn may hold several tool calls. Call ${SUBMIT_TOOL} as soon as you can answer.`;
  const guidance = input.guidance?.trim() && `The maintainers add:\n${maskSecrets(input.guidance.trim())}`;
  const system = [skill.instructions, turns, FENCE_RULE, guidance, `Today is ${run.today}.`];
  const sections = [...fenceSections(input.untrusted), maskSecrets(input.facts ?? '')];
  const schema = plainJsonSchema(stage.schema);
  const common = {
    skill: skill.name,
    tier: skill.tier,
    thinking: skill.thinking,
    system: system.filter(Boolean).join('\n\n'),
    messages: [{ role: 'user', text: sections.filter(Boolean).join('\n\n') }] as Message[],
    maxOutputTokens: run.settings.maxOutputTokens,
  };
  const submit = { name: SUBMIT_TOOL, description: 'Give your answer.', parameters: schema };
  return {
    reading: { ...common, tools: [...tools, submit] },
    answering: { ...common, tools: [], answerSchema: schema },
  };
}

function withRefusal(messages: Message[], reply: ModelReply, problem: string): Message[] {
  const text = `Your answer was refused. Give it again, whole and corrected.\n${fence(problem, MAX_PROBLEM_CHARACTERS)}`;
  // Providers refuse a history that holds an empty turn.
  if (!textOfReply(reply).trim()) return withNote(messages, text);
  const results = reply.calls.map((call, index) => ({
    call,
    text: index ? 'Not run.' : text,
    isError: true,
  }));
  return [
    ...messages,
    { role: 'model', reply },
    results.length > 0 ? { role: 'tool', results } : { role: 'user', text },
  ];
}

/** How much tool output still fits in the context, beside the answer. */
function roomCharacters(request: ModelRequest, reply: ModelReply, { contextTokens }: ModelSettings): number {
  const prompt = reply.tokens?.inputTokens ?? estimateTokens(textOfRequest(request)) * ESTIMATE_MARGIN;
  const free = contextTokens - request.maxOutputTokens - prompt - estimateTokens(textOfReply(reply));
  return (free * BYTES_PER_TOKEN) / ESTIMATE_MARGIN;
}

export async function runStage<Answer>(
  stage: Stage<Answer>,
  input: StageInput<Answer>,
  run: StageRun,
): Promise<Answer> {
  const skill = await loadSkill(stage.skill);
  const tools = (input.tools ?? []).filter(({ name }) => skill.maxTurns > 1 && skill.tools.includes(name));
  const { reading, answering } = firstRequests(skill, stage, { ...input, tools }, run);
  const timer = stageTimer(skill, run.settings.timeoutSeconds);
  let { messages } = reading;
  let mayRead = tools.length > 0;
  let roomToRead = MAX_READ_CHARACTERS;
  let wasRefused = false;

  for (let turn = 1; ; turn++) {
    if (mayRead && (turn >= skill.maxTurns || roomToRead < MIN_ROOM_CHARACTERS || !timer.hasTimeToRead())) {
      mayRead = false;
      messages = withNote(messages, LAST_TURN);
    }
    const request = { ...(mayRead ? reading : answering), messages };
    const reply = await run.takeTurn(request, timer.timed);
    if (reply.failure) {
      const what = reply.failure.kind === 'blocked' ? 'was blocked' : 'was cut off';
      throw new ModelAnswerError(`The model's answer for ${skill.name} ${what} (${reply.failure.reason}).`);
    }

    const submitted = reply.calls.filter(({ name }) => name === SUBMIT_TOOL).map((call) => call.input);
    const wantsToRead = reply.calls.length > 0 && submitted.length === 0;
    if (wantsToRead && mayRead) {
      roomToRead = Math.min(roomToRead, roomCharacters(request, reply, run.settings));
      const results = await answerCalls(reply.calls, tools, roomToRead);
      roomToRead -= results.reduce((sum, { text }) => sum + text.length, 0);
      messages = [...messages, { role: 'model', reply }, { role: 'tool', results }];
      continue;
    }

    const candidates = submitted.length > 0 ? submitted : jsonValuesIn(reply.text);
    const judgement = wantsToRead
      ? { problem: 'It called a tool when no more calls were allowed.' }
      : await judgeAnswer(candidates, stage.schema, input.check);
    if ('answer' in judgement) return judgement.answer;
    // A model that cannot form a tool call can still answer on a turn without tools, which the server holds to JSON.
    const failsAtTools = mayRead && candidates.every((candidate) => candidate === undefined);
    if (wasRefused && !failsAtTools) {
      const problem = maskSecrets(judgement.problem).slice(0, MAX_PROBLEM_CHARACTERS);
      throw new ModelAnswerError(`The model gave no valid answer for ${skill.name}: ${problem}`);
    }
    if (wasRefused) roomToRead = 0;
    wasRefused = true;
    messages = withRefusal(messages, reply, judgement.problem);
  }
}
