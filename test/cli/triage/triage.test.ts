import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { Ajv } from 'ajv';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { triageSchemaFile } from '../../../scripts/triage-schema.ts';
import { runCli, scratchFolder } from '../../support/cli.ts';
import { createGitRepository } from '../../support/git-repository.ts';
import { FakeGitHub } from '../../support/github/index.ts';
import { startGeminiServer, type Script } from '../../support/model/index.ts';
import {
  BUG_REPORT,
  qualityAnswer,
  SOURCE_FILE,
  TEST_FILE,
  TRIAGE_FILES,
  triageAnswers,
} from '../../support/triage-answers.ts';

const repository = createGitRepository(TRIAGE_FILES);
afterAll(() => repository.remove());

const ISSUE = `${BUG_REPORT.title}\n\n${BUG_REPORT.body}\n`;
const { url: schemaUrl, text: schemaText } = triageSchemaFile();
const fitsSchema = new Ajv().compile(JSON.parse(schemaText));

async function gemini(script: Script = {}) {
  const server = await startGeminiServer({ ...triageAnswers(), ...script });
  onTestFinished(() => server.close());
  return server;
}

async function triage(text: string, env = {}, repo = repository.directory) {
  const cwd = scratchFolder({ 'issue.md': text });
  const { stdout, stderr } = await runCli(['triage', 'issue.md', '--repo', repo, '--json'], { cwd, env });
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

test('the published schema is current: run `npm run generate`', () => {
  expect(readFileSync(schemaUrl, 'utf8')).toBe(schemaText);
});

test('with no model it gives the ranked files, the test and its framework, and hands nothing off', async () => {
  const output = await triage(ISSUE);

  expect(output).toMatchObject({
    engine: 'evidence',
    triage_metadata: { quality: 'OK', effort_estimate: '' },
    workable_spec: {
      issue_id: `local/${basename(repository.directory)}#0`,
      summary: { root_cause: expect.stringContaining('Undetermined') },
      testing_strategy: { test_file: TEST_FILE, framework: expect.stringMatching(/vitest/i) },
    },
    evidence: { commit: repository.git('rev-parse', 'HEAD') },
    usage: { turns: 0 },
  });
  expect(output.workable_spec.implementation_plan.files_to_modify[0]).toBe(SOURCE_FILE);
  expect(JSON.stringify(output.effects)).not.toMatch(/"labels"|"dispatch"/);
  expect(fitsSchema(output)).toBe(true);
});

test('a file saved with a BOM, CRLF, blank lines and a heading gives the same result', async () => {
  const { effects, ...clean } = await triage(ISSUE);
  const saved = await triage(`\uFEFF\r\n\r\n# ${ISSUE.replaceAll('\n', '\r\n')}`);

  expect(saved).toMatchObject(clean);
  expect(saved.effects).toEqual(effects);
});

test.each(['OK', 'SPAM', 'EMPTY', 'NEEDS_INFO', 'FEATURE'] as const)(
  'a verdict of %s from Gemini fits the published schema',
  async (quality) => {
    const comment = 'Which version?';
    const { env } = await gemini({ quality: qualityAnswer(quality, { comment }) });
    const output = await triage(ISSUE, env);

    expect(output).toMatchObject({ engine: 'model', triage_metadata: { quality } });
    expect(output.usage.turns).toBe(quality === 'OK' ? 4 : 1);
    expect(fitsSchema(output)).toBe(true);
    expect(fitsSchema({ ...output, workable_spec: { issue_id: 'acme/widgets#1' } })).toBe(false);
  },
);

test("the spec names the clone's GitHub remote, and the repository's framework whatever the model says", async () => {
  const clone = createGitRepository(TRIAGE_FILES);
  onTestFinished(() => clone.remove());
  clone.git('remote', 'add', 'origin', 'git@github.com:acme/widgets.git');
  const { spec_generator } = triageAnswers();
  Object.assign(spec_generator.workable_spec.testing_strategy, { framework: 'JUnit' });

  const { env } = await gemini({ spec_generator });

  expect(
    (await triage(JSON.stringify({ ...BUG_REPORT, number: 7 }), env, clone.directory)).workable_spec,
  ).toMatchObject({
    issue_id: 'acme/widgets#7',
    testing_strategy: { framework: expect.stringMatching(/vitest/i) },
  });
});

test("a file that is the clone's own template, unfilled, is blank as it would be on GitHub", async () => {
  const body = 'Tell us the story of what broke.\n';
  const template = `---\nname: Bug\ntitle: 'Widget fault:'\n---\n${body}`;
  const clone = createGitRepository({ ...TRIAGE_FILES, '.github/ISSUE_TEMPLATE/bug.md': template });
  onTestFinished(() => clone.remove());

  expect((await triage(`Widget fault:\n\n${body}`, {}, clone.directory)).triage_metadata.quality).toBe(
    'EMPTY',
  );
});

test('it prints the verdict, the files, the spec and what it would write', async () => {
  const cwd = scratchFolder({ 'issue.md': ISSUE });
  const { env } = await gemini();
  const { stdout } = await runCli(['triage', 'issue.md', '--repo', repository.directory], { cwd, env });

  expect(stdout).toMatch(
    /^Verdict: OK[^]*Likely files[^]*src\/price\.ts[^]*Root cause:[^]*would be written[^]*ready-for-code/,
  );
});

test('a report that is committed to the repository is not its own likely file', async () => {
  const clone = createGitRepository({ ...TRIAGE_FILES, 'issue.md': ISSUE });
  onTestFinished(() => clone.remove());
  const { stdout } = await runCli(['triage', 'issue.md'], { cwd: clone.directory });

  expect(stdout).toContain(SOURCE_FILE);
  expect(stdout).not.toContain('issue.md');
});

test('a file cannot be applied', async () => {
  const result = await runCli(['triage', 'issue.md', '--apply'], {
    cwd: scratchFolder({ 'issue.md': ISSUE }),
  });
  expect(result).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('needs an issue on GitHub') });
});

test('on GitHub it writes only with --apply, and a second workflow run repeats nothing', async () => {
  const github = new FakeGitHub();
  onTestFinished(() => github.close());
  github.createRepository({ gitDirectory: repository.directory });
  await github.listen();
  const issue = github.openIssue(BUG_REPORT);
  const model = await gemini({ quality: qualityAnswer('NEEDS_INFO') });
  const env = { ...github.environment, ...model.env };

  await runCli(['triage', 'acme/widgets#1'], { env });
  expect(github.writes).toEqual([]);
  const first = await runCli(['triage', 'acme/widgets#1', '--apply'], { env });
  const second = await runCli(['triage', 'acme/widgets#1', '--apply'], { env });

  expect(first.stdout).toContain('Written to GitHub');
  expect(second).toMatchObject({ exitCode: 0, stdout: 'Not judged. The last verdict stands.\n' });
  expect([github.labelsOn(issue), github.commentsOn(issue).length, model.turns]).toEqual([
    ['needs-info'],
    1,
    2,
  ]);
});
