import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { runCli, scratchFolder } from '../../support/cli.ts';
import { createGitRepository } from '../../support/git-repository.ts';
import { startGeminiServer, type ScriptedRequest } from '../../support/model/index.ts';
import {
  BUG_REPORT,
  qualityAnswer,
  SOURCE_FILE,
  TRIAGE_FILES,
  triageAnswers,
} from '../../support/triage-answers.ts';

const repository = createGitRepository(TRIAGE_FILES);
afterAll(() => repository.remove());

const jsonLines = (rows: object[]) => rows.map((row) => JSON.stringify(row)).join('\n');
const located = { repo: 'acme/widgets', base_commit: repository.git('rev-parse', 'HEAD') };
const CASES = [
  {
    id: 'fixed',
    ...BUG_REPORT,
    ...located,
    label: 'bug',
    effort: 'SMALL',
    files: [SOURCE_FILE, 'src/cart.ts'],
  },
  { id: 'terse', title: 'Watches break', body: null, label: 'bug' },
  { id: 'blank', title: '.', body: '.', label: 'invalid' },
  { id: 'unanswered', title: 'Totals are wrong', body: '' },
  { id: 'elsewhere', ...BUG_REPORT, repo: 'acme/absent', base_commit: 'HEAD' },
];

function workspace() {
  const cwd = scratchFolder({ 'cases.jsonl': jsonLines(CASES) });
  mkdirSync(join(cwd, 'repos/acme'), { recursive: true });
  symlinkSync(repository.directory, join(cwd, 'repos/acme/widgets'));
  return cwd;
}

async function evaluate(cwd: string, env: object, ...args: string[]) {
  const result = await runCli(['eval', 'triage', 'cases.jsonl', '--repos', 'repos', '--json', ...args], {
    cwd,
    env: { ...env },
  });
  expect(result.exitCode).toBe(0);
  return JSON.parse(result.stdout);
}

test('every case gets a row, a failed one too, and rules alone close nothing', async () => {
  const cwd = workspace();
  const output = await evaluate(cwd, {}, '--out', 'rows.jsonl');

  const rows = readFileSync(join(cwd, 'rows.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(output).toMatchObject({ cases: 5, failed: 1, engine: 'evidence' });
  expect(rows).toMatchObject([
    { id: 'fixed', quality: 'OK', effort: '', files: expect.arrayContaining([SOURCE_FILE]), closes: false },
    { id: 'terse', quality: 'OK', kind: 'bug', spec_files: [], effort: '', files: [], closes: false },
    { id: 'blank', quality: 'EMPTY', effort: '', files: [], closes: false },
    { id: 'unanswered', quality: 'OK', effort: '', files: [], closes: false },
    { id: 'elsewhere', error: expect.stringContaining('no clone of acme/absent') },
  ]);
});

test('with a model it scores verdicts, effort, files and cost, and a recording gives the same', async () => {
  const quality = ({ prompt }: ScriptedRequest) => qualityAnswer(prompt.includes('Watches') ? 'SPAM' : 'OK');
  const server = await startGeminiServer({ ...triageAnswers(), quality });
  onTestFinished(() => server.close());
  const cwd = workspace();

  const live = await evaluate(cwd, server.env, '--record', 'turns.jsonl');
  const replayed = await evaluate(cwd, {}, '--replay', 'turns.jsonl');

  expect(live).toMatchObject({
    accepted_bug: { cases: 1, median_serial_turns: 3 },
    confusion: { bug: { OK: 1, SPAM: 1 }, invalid: { EMPTY: 1 } },
    scores: {
      verdict_agreement: { value: 0.5, cases: 2 },
      real_marked_for_closing: { value: 0.5 },
      kind_agreement: { value: 0.5, cases: 2 },
      spec_names_a_fixed_file: { value: 1 },
      effort_agreement: { value: 1 },
      spec_file_precision: { value: 1 },
      spec_file_recall: { value: 0.5 },
      turns_per_case: { value: 1.5 },
    },
  });
  expect(live.usage.dollars).toBeGreaterThan(0);
  expect([replayed.scores, server.turns]).toEqual([live.scores, 6]);
});

test("the quality stage sees the nearest of a case's earlier issues, with their labels", async () => {
  const server = await startGeminiServer(triageAnswers());
  onTestFinished(() => server.close());
  const earlier_issues = [
    { number: 1, title: 'Add a dark theme', labels: ['feature'] },
    { number: 2, title: 'Watches stop', body: 'They break after a restart.', labels: ['question'] },
  ];
  const cwd = scratchFolder({
    'cases.jsonl': jsonLines([{ id: 1, title: 'Watches break', earlier_issues }]),
  });

  await evaluate(cwd, server.env);

  expect(server.turns).toBe(1);
  expect(server.requests[0]?.prompt).toContain('#2 Watches stop [question]');
  expect(server.requests[0]?.prompt).not.toContain('dark theme');
});

const many = <Row>(row: (id: number) => Row) =>
  jsonLines(Array.from({ length: 30 }, (_, id) => ({ id, repo: 'a/b', number: id, ...row(id) })));

test.each([
  ['triage', { label: 'bug' }, { quality: 'SPAM' }, { quality: 'OK' }, 'verdict_agreement'],
  ['locate', { files: ['a.ts'] }, { files: ['b.ts'] }, { files: ['a.ts'] }, 'files_within_top_1'],
  ['duplicates', { duplicate_of: [1] }, { error: 'failed' }, { ranked: [1] }, 'original_within_top_1'],
  [
    'review',
    { findings: [{}] },
    { review_comments: [] },
    { review_comments: [{}], matched: 1 },
    'finding_recall',
  ],
])('two %s runs are compared case by case', async (kind, known, wrong, right, measure) => {
  const cwd = scratchFolder({
    'cases.jsonl': many(() => known),
    'first.jsonl': many((id) => (id < 15 ? wrong : right)),
    'second.jsonl': many(() => right),
  });
  const args = [
    'eval',
    'compare',
    kind,
    kind === 'duplicates' ? '.' : 'cases.jsonl',
    'first.jsonl',
    'second.jsonl',
  ];

  const { comparisons } = JSON.parse((await runCli([...args, '--json'], { cwd })).stdout);
  expect(comparisons[measure]).toMatchObject({ first: 0.5, second: 1, change: { value: 0.5, cases: 30 } });
  expect((await runCli(args, { cwd })).stdout).toMatch(/50\.0% +100\.0% +\+50\.0%.*higher/);
});

test("another kind's rows are refused, not scored as misses", async () => {
  const cwd = scratchFolder({ 'cases.jsonl': many(() => ({})), 'rows.jsonl': many(() => ({ files: [] })) });
  const result = await runCli(['eval', 'compare', 'triage', 'cases.jsonl', 'rows.jsonl', 'rows.jsonl'], {
    cwd,
  });

  expect(result).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('was not written by `eval triage'),
  });
});
