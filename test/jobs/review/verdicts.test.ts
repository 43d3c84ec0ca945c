import { describe, expect, test } from 'vitest';
import type { Answer } from '../../../shared/jobs/review/advice/stages.ts';
import { scriptedModel, type Script } from '../../support/model/index.ts';
import { BUG_REPORT, TRIAGE_FILES, triageAnswers } from '../../support/triage-answers.ts';
import { finding, finds, findsFixed, githubToken, reviewFiles, startReview, steps, text } from './support.ts';

const DIVISION = finding(8, '`value2` is divided by zero, so the result is always Infinity.', {
  proven: true,
});
const NOTE = { 'src/note.ts': text('export const note = 1;') };

describe('a finding whose line was edited', () => {
  async function edited(script: Script, source: string) {
    const app = await startReview(finds(DIVISION));
    const pull = await app.open({ 'src/steps.js': steps(12, { 2: 'value2 / 0' }) });
    app.model.script = script;
    await app.push(pull, { 'src/steps.js': source });
    return { app, pull, threads: app.inline(pull).map(({ body }) => body) };
  }
  const REWORDED = 'Division by zero: `step2` returns Infinity for any `value2`. Use a real divisor.';

  test.each([
    ['says it in other words', finds(finding(10, REWORDED))],
    ['does not repeat it', finds()],
  ])('stays open on its one thread when the model %s', async (_way, script) => {
    const source = text('// One', '// Two') + steps(12, { 2: 'Math.abs(value2) / 0' });
    const { app, pull, threads } = await edited(script, source);

    expect(app.model.requests.at(-1)?.prompt).toMatch(/^id \w+: src\/steps\.js:10 `value2` is divided/m);
    expect(threads).toEqual([expect.not.stringContaining('Fixed')]);
    expect(app.summary(pull)).toMatch(/1 open finding[^]*- \[ \] .*steps\.js:10/);
  });

  test('stays open when its line is also pushed down by new code', async () => {
    const app = await startReview(finds(finding(58, 'Callers get nothing.')));
    const pull = await app.open({ 'src/steps.js': steps(12, { 12: 'null' }) });
    app.model.script = finds();
    const early = steps(2).replace(/step|value/g, 'early');
    await app.push(pull, { 'src/steps.js': early + steps(12, { 12: 'undefined' }) });

    expect(app.summary(pull)).toMatch(/- \[ \] .*steps\.js:68/);
  });

  test('stays open when its line is also pulled up by code that went away', async () => {
    const app = await startReview(finds(finding(68, 'Callers get nothing.')));
    const early = steps(2).replace(/step|value/g, 'early');
    const pull = await app.open({ 'src/steps.js': early + steps(12, { 12: 'null' }) });
    app.model.script = finds();
    await app.push(pull, { 'src/steps.js': steps(12, { 12: 'undefined' }) });

    expect(app.summary(pull)).toMatch(/- \[ \] .*steps\.js:58/);
  });

  test('is fixed on the word of the model, and hides no new fault on that line', async () => {
    const script = findsFixed(finding(8, 'Outside text reaches `eval`.'));
    const { threads } = await edited(script, steps(12, { 2: 'eval(value2)' }));

    expect(threads).toEqual([expect.stringMatching(/^✅[^]*by zero/), expect.stringContaining('`eval`')]);
  });
});

describe('a finding whose line was deleted', () => {
  const withCheck = (source: string) => source.replace('  return value2', '  assert(false);\n$&');
  const KEPT = steps(12, { 1: 'null' });

  test.each([
    ['alone', KEPT],
    ['beside an edit far away', steps(12, { 1: 'null', 11: 'undefined' })],
  ])('%s is fixed, though the model never says so', async (_way, source) => {
    const app = await startReview(finds(finding(8, '`assert` always throws.')));
    const pull = await app.open({ 'src/steps.js': withCheck(KEPT) });
    app.model.script = finds();
    await app.push(pull, { 'src/steps.js': source });

    expect(app.summary(pull)).toContain('Every finding has been fixed');
    expect(app.inline(pull)).toMatchObject([{ body: expect.stringMatching(/^✅/) }]);
  });
});

test('a finding on a line that the file has twice stays open when the line above it is deleted', async () => {
  const app = await startReview(finds(finding(59, 'Callers get the wrong number.')));
  const source = steps(12, { 12: 'value1 + 1' });
  const pull = await app.open({ 'src/steps.js': source.replace('input12.value;\n', '$&  trace();\n') });
  app.model.script = finds();
  await app.push(pull, { 'src/steps.js': source });

  expect(app.summary(pull)).toMatch(/- \[ \] .*steps\.js:58/);
});

describe('a finding in a file that the push left alone', () => {
  test('is fixed by the change to another, for which the model sees its line alone, masked', async () => {
    const token = githubToken();
    const call = text(`export const sum = total(dollars, "${token}");`);
    const cents = finding(2, '`total` takes cents, not dollars.', { file: 'a.js', proven: true });
    const app = await startReview(finds(cents), { files: { 'a.js': call } });
    const pull = await app.open({
      'a.js': text("import { total } from './b.js';") + call,
      'b.js': text('export const total = (cents) => cents;'),
    });
    app.model.script = findsFixed();
    await app.push(pull, { 'b.js': text('export const total = (dollars) => dollars * 100;') });

    const prompt = app.model.requests.at(-1)?.prompt;
    expect(prompt).toContain('total(dollars, "');
    expect(prompt).not.toContain(token);
    expect(prompt).not.toContain('import { total }');
    expect(app.summary(pull)).toMatch(/- \[x\] .*takes cents.*\(fixed\)/);
  });

  test('is one of at most ten that the model is asked about', async () => {
    const names = Array.from({ length: 12 }, (_, index) => `file${index}`);
    const app = await startReview(finds(...names.map((name) => finding(1, name, { file: `${name}.js` }))));
    const pull = await app.open(Object.fromEntries(names.map((name) => [`${name}.js`, text(`${name}();`)])));
    await app.push(pull, NOTE);

    expect(app.model.requests.at(-1)?.prompt.match(/^id \w+:/gm)).toHaveLength(10);
    expect(app.summary(pull)).toContain('12 open findings');
  });
});

describe("the linked issue's spec", () => {
  const FIX = { 'src/fix.ts': text('export const strip = (s) => s.replaceAll(",", "");') };
  async function linked(answer: (prompt: string) => Partial<Answer>, changes: Record<string, string>) {
    const review = ({ prompt }: { prompt: string }) => ({ review_comments: [], ...answer(prompt) });
    const app = await startReview(
      { ...triageAnswers(), '*': review },
      { files: TRIAGE_FILES, only: ['triage', 'review', 'commands'] },
    );
    const issue = app.github.openIssue(BUG_REPORT);
    await app.settle();
    const pull = await app.open(changes, { body: `Fixes #${issue.number}` });
    return { app, pull };
  }
  const judge = (prompt: string) =>
    prompt.includes('File src/fix.ts')
      ? { summary: 'Strips separators.', spec_steps: [{ step: 1, done: true }] }
      : { summary: 'Adds a note.', spec_steps: [{ step: 1, done: false }] };

  test.each([
    ['alone', {}],
    ['and adds another', { 'src/more.ts': text('export const more = 2;') }],
  ])('is judged again, once, when a push takes a file out %s', async (_way, more) => {
    const { app, pull } = await linked(judge, { ...FIX, ...NOTE });
    await app.push(pull, { 'src/fix.ts': null, ...more });
    const { requests } = app.model;
    const count = requests.length;
    await app.command(pull);

    expect(app.summary(pull)).toMatch(/Adds a note[^]*1\. \*\*Not done/);
    expect(requests.at(-1)?.prompt).toContain('File src/note.ts');
    expect(requests.at(-1)?.prompt).not.toContain('Strips separators');
    expect(app.model.requests).toHaveLength(count);
  });

  test('keeps no verdict on a file that has left, even if nothing is left to read', async () => {
    const { app, pull } = await linked(judge, { ...FIX, 'yarn.lock': text('# Empty') });
    await app.push(pull, { 'src/fix.ts': null });

    expect(app.summary(pull)).toContain('1. Not checked');
    expect(app.summary(pull)).not.toContain('Strips separators');
  });

  test('may have a step left out only for a changed file that the model is not shown', async () => {
    const { app, pull } = await linked(judge, FIX);
    expect(app.model.requests.at(-1)?.prompt).not.toMatch(/leave out/i);
    await app.push(pull, NOTE);

    expect(app.model.requests.at(-1)?.prompt).toMatch(/Leave out a step only if one of the other_changed/);
  });

  test('is listed when the model passes over a step, though nothing was found', async () => {
    const { app, pull } = await linked(() => ({ spec_steps: [] }), NOTE);

    expect(app.summary(pull)).toContain('1. Not checked: Remove thousands separators');
    expect(app.summary(pull)).not.toContain('Nothing to report');
  });
});

test('a split change is summed up by the part with the most source, and its largest files come first', async () => {
  const model = scriptedModel({
    '*': ({ prompt }: { prompt: string }) => {
      const files = prompt.match(/(?<=^File )\S+/gm) ?? [];
      const look_first = files.map((file) => ({ file, why: 'new' }));
      return { review_comments: [], summary: `About ${files[0]}.`, look_first };
    },
  });
  const changes = { 'a/1.js': steps(12), 'a/2.js': steps(13), 'a/3.js': steps(14), 'z/core.js': steps(45) };
  const result = await reviewFiles({}, changes, { model, review: { maxDiffTokens: 2000 } });

  expect(model.requests).toHaveLength(2);
  expect(result.summary).toMatch(/^About z\/core\.js/);
  expect(result.look_first?.map(({ file }) => file)).toEqual(['z/core.js', 'a/3.js', 'a/2.js']);
});
