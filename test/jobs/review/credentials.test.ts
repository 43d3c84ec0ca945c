import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { DEFAULT_CONFIG } from '../../../shared/config/schema.ts';
import { digest } from '../../../shared/core/hash.ts';
import { HOUR_MS } from '../../../shared/core/time.ts';
import type { ChangedFile } from '../../../shared/jobs/review/change-set.ts';
import { ruleFinding } from '../../../shared/jobs/review/finding.ts';
import { track } from '../../../shared/jobs/review/track.ts';
import { scriptedModel } from '../../support/model/index.ts';
import { finds, githubToken, reviewFiles, startReview, text } from './support.ts';

const leak = (seed?: string) => text(`const a = "${githubToken(seed)}";`);

test('a private key in base64 blocks, and does not reach the model', async () => {
  const { privateKey } = generateKeyPairSync('ed25519');
  const encoded = btoa(String(privateKey.export({ type: 'pkcs8', format: 'pem' })));
  const model = scriptedModel(finds());
  const { places } = await reviewFiles(
    {},
    {
      'deploy/tls.yaml': text('kind: Secret', 'data:', `  tls.key: ${encoded}`),
      'deploy/wrapped.yaml': text('tls.key: |', ...encoded.match(/.{1,76}/g)!.map((line) => `  ${line}`)),
    },
    { model },
  );
  expect(places).toEqual([
    'critical credential deploy/tls.yaml:3',
    'critical credential deploy/wrapped.yaml:2',
  ]);
  expect(JSON.stringify(model.requests)).toContain('tls.key: [masked]');
  expect(JSON.stringify(model.requests)).not.toContain(encoded.slice(80, 100));
});

test('a token in a UTF-16 file blocks', async () => {
  const utf16 = () => Buffer.from(`\uFEFFcd app\r\n$token = "${githubToken()}"\r\n`, 'utf16le');
  const { places } = await reviewFiles({}, { 'deploy.ps1': utf16(), 'run.txt': utf16().swap16() });
  expect(places).toEqual(['critical credential deploy.ps1:2', 'critical credential run.txt:2']);
});

test('an exception in ignorePaths is reviewed', async () => {
  const review = { ignorePaths: ['legacy/**', '!legacy/keep/**'] };
  const { places } = await reviewFiles({}, { 'legacy/a.ts': leak(), 'legacy/keep/a.ts': leak() }, { review });
  expect(places).toEqual(['critical credential legacy/keep/a.ts:1']);
});

test('a token that one commit adds and the next removes is reported, without blocking', async () => {
  const { github, settle, summary } = await startReview(undefined);
  const pull = github.openPullRequest({ changes: { 'src/a.js': leak() } });
  github.push(pull, { changes: { 'src/a.js': text('const a = process.env.TOKEN;') } });
  await settle();

  expect(summary(pull)).toMatch(/src\/a\.js.*stays in the history/);
  expect(github.reviewsOn(pull).map(({ state }) => state)).not.toContain('CHANGES_REQUESTED');
});

test("the base's .gitattributes says whose file held a token that was removed", async () => {
  const { github, settle, summary } = await startReview(undefined, {
    files: { '.gitattributes': text('vendor/ours/** -linguist-vendored') },
  });
  const pull = github.openPullRequest({
    changes: { 'vendor/ours/a.js': leak('ours'), 'vendor/theirs/a.js': leak('theirs') },
  });
  github.push(pull, {
    changes: { 'vendor/ours/a.js': text('run();'), 'vendor/theirs/a.js': text('run();') },
  });
  await settle();

  expect(summary(pull)).toMatch(/vendor\/ours\/a\.js.*stays in the history/);
  expect(summary(pull)).not.toMatch(/vendor\/theirs\/a\.js.*stays in the history/);
});

test.each([
  ['an outage puts the review off, and loses no warning', 502, 1, /stays in the history/],
  ['a failure that lasts is named in the summary', 502, Infinity, /could not be read one by one/],
  ['a refusal for their size is named in the summary', 406, Infinity, /could not be read one by one/],
])("reading the commits' patches: %s", async (_name, status, failures, said) => {
  const { github, settle, summary } = await startReview(undefined);
  github.onRequest = ({ headers }) =>
    String(headers['accept']).includes('.patch') && failures-- > 0
      ? { status, headers: {}, body: { message: 'No' } }
      : undefined;
  const pull = github.openPullRequest({ changes: { 'src/a.js': leak() } });
  github.push(pull, { changes: { 'src/a.js': text('debugger;') } });
  await settle({ withinMs: 3 * HOUR_MS });

  expect(summary(pull)).toMatch(said);
});

test("an outage of the commits' patches that outlasts the review loses no warning", async () => {
  const { github, settle, summary, clock, runSchedule } = await startReview(undefined, {
    only: ['review', 'sweep'],
  });
  github.onRequest = ({ headers }) =>
    String(headers['accept']).includes('.patch')
      ? { status: 502, headers: {}, body: { message: 'No' } }
      : undefined;
  const pull = github.openPullRequest({ changes: { 'src/a.js': leak() } });
  github.push(pull, { changes: { 'src/a.js': text('debugger;') } });
  await settle({ withinMs: 3 * HOUR_MS });
  expect(summary(pull)).toMatch(/could not be read one by one/);

  github.onRequest = () => undefined;
  clock.advance(HOUR_MS);
  await runSchedule('sweep');

  expect(summary(pull)).toMatch(/stays in the history/);
});

test('another token on the same line blocks again, and one that was reported is not brought up once removed', async () => {
  const { github, open, push, summary } = await startReview(undefined);
  const pull = await open({ 'src/a.js': leak('first') });
  await push(pull, { 'src/a.js': leak('second') });
  expect(github.reviewsOn(pull).map(({ state }) => state)).toEqual([
    'CHANGES_REQUESTED',
    'CHANGES_REQUESTED',
  ]);

  await push(pull, { 'src/a.js': text('run();') });
  expect(summary(pull)).not.toContain('A later commit');
});

test('a credential that 0.1.0 reported, and knew by its masked line, is not reported again', () => {
  const file = 'src/a.js';
  const added = [{ kind: 'added', text: leak().trim(), oldLine: 1, newLine: 1 }];
  const found = ruleFinding({
    rule: 'credential',
    severity: 'critical',
    file,
    line: 1,
    message: '',
    blocks: true,
  });
  const code = digest('consta="[masked]";').slice(0, 8);
  const { fresh, entries } = track({
    earlier: [{ ...found, id: 'old', code, isInline: true, status: 'open' }],
    standing: [],
    findings: [found],
    files: new Map([[file, { path: file, added } as ChangedFile]]),
    silent: [],
    config: DEFAULT_CONFIG.review,
    rejected: [],
    round: 1,
  });
  expect(fresh).toEqual([]);
  expect(entries).toMatchObject([{ id: 'old', status: 'open' }]);
});
