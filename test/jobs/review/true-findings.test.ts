/** Findings that look like what the filter drops, and are true. */
import { expect, test } from 'vitest';
import type { ModelComment } from '../../../shared/jobs/review/advice/stages.ts';
import { scriptedModel, type Script } from '../../support/model/index.ts';
import { finding, finds, githubToken, reviewFiles, startReview, steps, text, type Files } from './support.ts';

const sure = (file: string, line: number, message: string, more: Partial<ModelComment> = {}) =>
  finding(line, message, { file, severity: 'critical', proven: true, ...more });
const review = (files: Files, script: Script) => reviewFiles({}, files, { model: scriptedModel(script) });

test.each([
  ['a.js', text('function load(dir) {', "  return require(path.join(dir, 'plugin.js'));", '}')],
  ['a.py', text('import os.path', 'root = path.join(home, "a")')],
])('a name that only seems imported in %s is left to the check', async (file, source) => {
  const script = finds(sure(file, 2, '`path` is not imported, so every call fails.'));
  const confirmed = await review({ [file]: source }, script);
  const unjudged = await review({ [file]: source }, { ...script, 'review-verify': {} });

  expect(confirmed.review_comments).toMatchObject([{ placement: 'inline' }]);
  expect(unjudged.dropped).toMatchObject([{ reason: 'path is defined in the file' }]);
});

test('one wording for different code is two faults', async () => {
  const unescaped = (sink: string) => `The name from the request reaches \`${sink}\` without escaping.`;
  const script = finds(sure('a.js', 1, unescaped('query')), sure('a.js', 2, unescaped('exec')));
  const { places } = await review({ 'a.js': text('query(name);', 'exec(name);') }, script);

  expect(places).toHaveLength(2);
});

test('a proven finding outlives its refuted twin', async () => {
  const message = '`user` may be null here.';
  const script = finds(
    sure('a.js', 1, message, { proven: false, confidence: 0.99 }),
    sure('b.js', 1, message),
  );
  const files = { 'a.js': text('log(mustUser().id);'), 'b.js': text('log(users.find(test).id);') };
  const { places } = await review(files, { ...script, 'review-verify': { refuted: [{ id: 1 }] } });

  expect(places).toEqual(['critical model b.js:1']);
});

test('a credential silences only findings about it', async () => {
  const script = finds(
    sure('a.js', 1, '`command` comes from the request, so a caller can run anything.'),
    sure('a.js', 1, 'A token is written into the source.'),
  );
  const { dropped } = await review({ 'a.js': text(`exec(command, "${githubToken()}");`) }, script);

  expect(dropped).toMatchObject([{ message: 'A token is written into the source.' }]);
});

test('only a doubt about the version itself is dropped', async () => {
  const script = finds(
    sure('requirements.txt', 1, '`pkg` 2.0 removed `load`; that function does not exist in this version.'),
    sure('Dockerfile', 1, 'The directory `v2` does not exist, so the copy fails.'),
    sure('go.mod', 1, 'This is invalid: there is no Go 1.30 yet.'),
  );
  const files = {
    'requirements.txt': text('pkg==2.0'),
    Dockerfile: text('COPY v2 /opt/app-1.0'),
    'go.mod': text('go 1.30'),
  };

  expect((await review(files, script)).dropped).toMatchObject([{ file: 'go.mod' }]);
});

test('a push that causes a graver fault on a flagged line is told so', async () => {
  const source = (id: string) => text(`const id = ${id};`, 'const [first] = query("where id = " + id);');
  const app = await startReview(
    finds(sure('a.js', 2, 'No rows leave it undefined.', { severity: 'warning' })),
  );
  const pull = await app.open({ 'a.js': source('Number(request.id)') });
  app.model.script = finds(sure('a.js', 2, 'Outside text now reaches SQL unescaped.'));
  await app.push(pull, { 'a.js': source('request.id') });

  expect(app.inline(pull).at(-1)?.body).toContain('reaches SQL');
});

test('a finding outside every hunk costs no check, and a long workflow is read', async () => {
  const model = scriptedModel(finds(finding(58, 'Callers pass null.')));
  const workflow = text(...Array.from({ length: 510 }, (_, n) => `key${n}: value`));
  const changes = { 'src/steps.js': steps(12, { 1: '0' }), '.github/workflows/ci.yml': workflow };
  await reviewFiles({ 'src/steps.js': steps(12) }, changes, { model });

  expect(model.requests.map(({ prompt }) => prompt)).toEqual([expect.stringContaining('510+ key509')]);
});
