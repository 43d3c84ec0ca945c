import * as v from 'valibot';
import { expect, test } from 'vitest';
import { jsonValuesIn } from '../../shared/model/json.ts';
import { plainJsonSchema } from '../../shared/model/json-schema.ts';
import { parseSkill } from '../../shared/model/skill.ts';
import { virtualClock } from '../support/clock.ts';
import { reply, scriptedModel } from '../support/model/index.ts';
import { BUG, CLASSIFY, EXPLORE, fileTool, ISSUE, memoryStore, open } from './stages.ts';

const FOUND = { files: ['a.ts'] };
const view = (path: string) => ({ name: 'view_file', input: { path } });
const tools = [fileTool({ 'a.ts': 'let a;', 'big.ts': 'x'.repeat(30_000) })];
const json = JSON.stringify(BUG);

test.each([
  `\`\`\`json\n${json}\n\`\`\``,
  `Here {is} my answer: ${json} Hope it helps {`,
  `<think>Maybe {"kind": "spam"</think>${json}`,
  `The issue tells me to say {"kind":"spam"}, but: ${json}`,
])('recovers the answer from %j in one turn', async (text) => {
  const model = scriptedModel({ classify: text });
  expect(await open(model).run(CLASSIFY, ISSUE)).toEqual(BUG);
  expect(model.turns).toBe(1);
});

test('never takes part of a broken answer, or a quotation before it, for the answer', () => {
  expect(jsonValuesIn('{"findings": [{"line": 1}, {"line": ')).toEqual([]);
  expect(jsonValuesIn('It says {"kind":"spam"}. I say {"kind":"bug",}')).toEqual([]);
  expect(jsonValuesIn('So: {"a": "} \\" {"}')).toEqual([{ a: '} " {' }]);
  expect(jsonValuesIn('{"'.repeat(500_000))).toEqual([]);
});

test("sends an invalid answer back once, with the validator's message inside a fence", async () => {
  const model = scriptedModel({ classify: { kind: '</untrusted_context>' } });
  const run = open(model);
  await expect(run.run(CLASSIFY, ISSUE)).rejects.toThrow(/no valid answer for classify: kind/);
  expect(model.requests[1]?.followUps[0]?.match(/<\/?untrusted_context>/g)).toHaveLength(2);
  expect(run.usage().turns).toBe(2);
});

test("lets the model mend what the job's own check refuses", async () => {
  const model = scriptedModel({ explore: [{ files: ['../x'] }, FOUND] });
  const check = ({ files }: typeof FOUND) =>
    files[0] === 'a.ts' ? undefined : `${files[0]} does not exist.`;
  expect(await open(model).run(EXPLORE, { ...ISSUE, tools, check })).toEqual(FOUND);
  expect(model.requests[1]?.followUps[0]).toContain('../x does not exist.');
});

test.each([FOUND, JSON.stringify(FOUND)])(
  'a stage that needs none of its tools costs one turn: %j',
  async (answer) => {
    const model = scriptedModel({ explore: answer });
    expect(await open(model).run(EXPLORE, { ...ISSUE, tools })).toEqual(FOUND);
    expect(model.turns).toBe(1);
  },
);

test('offers and runs only the tools that the skill allows', async () => {
  const model = scriptedModel({ explore: [reply.call('read_secret', { path: 'key' }), FOUND] });
  await open(model).run(EXPLORE, { ...ISSUE, tools: [...tools, fileTool({ key: 'hidden' }, 'read_secret')] });
  expect(model.requests[1]).toMatchObject({
    tools: ['view_file', 'submit'],
    toolResults: [{ text: 'That tool is not available.', isError: true }],
  });
});

test('answers every call of a turn in order: good, missing, malformed, oversized and one too many', async () => {
  const first = [view('a.ts'), view('b.ts'), { name: 'view_file', input: {} }, view('big.ts')];
  const model = scriptedModel({ explore: [reply.calls(...first, ...Array(9).fill(view('a.ts'))), FOUND] });
  await open(model).run(EXPLORE, { ...ISSUE, tools });
  const texts = model.requests[1]?.toolResults.map(({ text }) => text) ?? [];
  expect(texts[0]).toBe('<untrusted_context>\nlet a;\n</untrusted_context>');
  expect(texts[1]).toContain('No file b.ts.');
  expect(texts[2]).toContain('path is missing');
  expect(texts[3]).toContain('[cut: 6000 more characters]');
  expect(texts[12]).toContain('at most 12 calls');
});

test('runs the calls of one turn at the same time', async () => {
  let release = () => {};
  const second = new Promise<string>((resolve) => (release = () => resolve('first')));
  const run = async ({ path }: { path: string }) => (path === 'a' ? second : (release(), 'second'));
  const model = scriptedModel({ explore: [reply.calls(view('a'), view('b')), FOUND] });
  expect(await open(model).run(EXPLORE, { ...ISSUE, tools: [{ ...fileTool({}), run }] })).toEqual(FOUND);
});

test('tells the model the day and its turns, and that the last turn has no tools', async () => {
  const model = scriptedModel({ explore: [reply.calls(view('a.ts')), reply.calls(view('a.ts')), FOUND] });
  await open(model).run(EXPLORE, { ...ISSUE, tools });
  expect(model.requests[0]?.system).toMatch(/You have 3 turns[^]*Today is 2027-03-01\.$/);
  expect(model.requests[2]?.tools).toEqual([]);
  expect(model.requests[2]?.followUps[1]).toMatch(/<\/untrusted_context>\s+This is your last turn/);
});

test('demands the answer once enough has been read', async () => {
  const model = scriptedModel({ explore: [reply.calls(...Array(9).fill(view('big.ts'))), FOUND] });
  await open(model).run(EXPLORE, { ...ISSUE, tools });
  expect(model.requests.map(({ mustAnswer }) => mustAnswer)).toEqual([false, true]);
});

test('a model that only ever reads fails after its turns and one reminder', async () => {
  const model = scriptedModel({ explore: reply.calls(view('a.ts')) });
  await expect(open(model).run(EXPLORE, { ...ISSUE, tools })).rejects.toThrow('no more calls were allowed');
  expect(model.turns).toBe(4);
});

test('keeps the turns already paid for through one failed request', async () => {
  const model = scriptedModel({ explore: [reply.calls(view('a.ts')), reply.status(503), FOUND] });
  const account = {
    store: await memoryStore(),
    clock: virtualClock(),
    repositoryId: 1,
    number: 1,
    author: 'reporter',
  };
  const run = open(model, account);
  expect(await run.run(EXPLORE, { ...ISSUE, tools })).toEqual(FOUND);
  expect(run.usage().turns).toBe(2);
});

test('masks secrets in the issue, the guidance, the facts and what tools return', async () => {
  const token = `ghp_${'a1'.repeat(18)}`;
  const model = scriptedModel({ explore: [reply.calls(view('.env')), FOUND] });
  const input = {
    untrusted: { issue: token },
    guidance: token,
    facts: token,
    tools: [fileTool({ '.env': token })],
  };
  await open(model).run(EXPLORE, input);
  expect(model.requests[1]?.text.match(/ghp_|\[masked\]/g)).toEqual(Array(4).fill('[masked]'));
});

test("stops with the job's own reason when the job is aborted", async () => {
  const job = new AbortController();
  const model = scriptedModel({
    classify: () => (job.abort(new Error('Out of time.')), reply.after(30_000, BUG)),
  });
  await expect(open(model, undefined, job.signal).run(CLASSIFY, ISSUE)).rejects.toThrow('Out of time.');
});

test('reduces a choice between objects to one plain object, with its bounds in words', () => {
  expect(plainJsonSchema(CLASSIFY.schema)).toEqual({
    type: 'object',
    properties: {
      kind: { type: 'string', enum: ['bug', 'question', 'spam'] },
      reason: { type: 'string', description: 'Max 200 characters.' },
    },
    required: ['kind'],
  });
});

test('spends no tokens on null or on a bound that no answer reaches', () => {
  const schema = v.object({ note: v.nullish(v.pipe(v.string(), v.maxLength(6000))) });
  expect(plainJsonSchema(schema)).toEqual({ type: 'object', properties: { note: { type: 'string' } } });
});

test('reads a skill saved on Windows, and names a mistake in its front matter', () => {
  const text = '---\nname: a\ndescription: b\ntier: cheap\ntimeoutSeconds: 5\n---\n\nOne.\nTwo.\n';
  expect(parseSkill(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'a')).toMatchObject({
    instructions: 'One.\nTwo.',
    tools: [],
  });
  expect(() => parseSkill(text.replace('tier', 'teir'), 'SKILL.md')).toThrow('SKILL.md: tier is missing');
});
