import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { configJsonSchema } from '../../cli/config/schema.ts';
import { PLAIN_SETTINGS, SECRET_SETTINGS } from '../../infra/operator-settings.ts';
import { packagePath } from '../../infra/package-files.ts';
import { generatedFiles } from '../../scripts/generated-files.ts';
import { parseConfig } from '../support/config.ts';
import { CONFIG_PATH } from '../../shared/config/schema.ts';
import { SettingsSchema } from '../../shared/config/settings.ts';
import { runCli, scratchFolder } from '../support/cli.ts';
import { cloneOf } from './clone.ts';

const manual = () => readFileSync(packagePath('docs/configuration.md'), 'utf8');

function workTree(config: string, path = CONFIG_PATH): string {
  const folder = scratchFolder();
  mkdirSync(join(folder, '.github'));
  writeFileSync(join(folder, path), config);
  return folder;
}

describe('config check', () => {
  const BROKEN = 'mode: shadwo\nstale:\n  enabled: true\n  maxAction: 3\n';

  test.each([
    ['a clean file', BROKEN],
    ['one with a BOM and CRLF', `\uFEFF${BROKEN.replaceAll('\n', '\r\n')}`],
  ])('gives each line and what was meant, for %s', async (_, text) => {
    const { exitCode, stdout, stderr } = await runCli(['config', 'check'], { cwd: workTree(text) });

    expect({ exitCode, stdout }).toEqual({ exitCode: 2, stdout: '' });
    expect(stderr).toMatch(
      /^\.github\/repokeeper\.yml:1: .*Did you mean "shadow"\?\n.*yml:4: .*Did you mean "stale\.maxActions"\?\n$/,
    );
  });

  test('gives the problems as JSON', async () => {
    const { stdout } = await runCli(['config', 'check', 'new.yml', '--json'], {
      cwd: workTree(BROKEN, 'new.yml'),
    });

    expect(JSON.parse(stdout)).toMatchObject({
      file: 'new.yml',
      valid: false,
      problems: [{ line: 1 }, { line: 4 }],
    });
  });

  test('says when the file is missing, and finds one named .yaml', async () => {
    expect((await runCli(['config', 'check'])).stderr).toMatch(/defaults apply.*repokeeper init/);
    expect(
      (await runCli(['config', 'check'], { cwd: workTree('', '.github/repokeeper.yaml') })).stdout,
    ).toMatch(/repokeeper.yaml is valid/);
  });

  test('names at once every mistake, and every label, path and login that does not exist', async () => {
    const config = `mdoe: shadow
ignroe: {}
ignore: { labels: [help-wanted, gone], authors: ['@reporter', 'dependabot[bot]'] }
labels: { stale: dormant, bug: defect }
review: { ignorePaths: [src, 'vendor/**'], maxFiles: 0, max: 1, min: 2 }
triage:
  allowedLabels: ['area/*', 'kind/*']
  assignCodeOwners: true
  teams:
    - label: area/cli
      paths: [/lib]
      assignees: [maintainer, stranger]
ignroe: {}
`;
    const files = {
      [CONFIG_PATH]: config,
      'src/a.ts': '',
      CODEOWNERS: '* @maintainer\n/src @acme/core @leaver\n',
    };
    const { cli } = await cloneOf({ files, labels: ['help wanted', 'area/cli'] });

    const { exitCode, stderr } = await cli('config', 'check');

    expect(exitCode).toBe(2);
    expect(stderr.trimEnd().split('\n')).toEqual(
      [
        /yml:1: Unknown key "mdoe"/,
        /yml:2: Unknown key "ignroe"/,
        /yml:5: Unknown key "review.max"/,
        /yml:5: Unknown key "review.min"/,
        /yml:5: "review.maxFiles" must be at least 1/,
        /yml:13: Map keys must be unique/,
        /yml:3: .*"help-wanted", but the repository's label is "help wanted"/,
        /yml:3: .*"gone", which is not a label of this repository\.$/,
        /yml:4: .*"dormant", .* will be created/,
        /yml:4: .*"defect", which is not a label of this repository\.$/,
        /yml:7: .*"kind\/\*", which matches no label/,
        /yml:3: .*"@reporter", which is not a login/,
        /yml:12: .*"stranger", who cannot be assigned/,
        /^CODEOWNERS:2: .*"leaver", who cannot be assigned/,
        /yml:5: .*"vendor\/\*\*", which matches no file/,
        /yml:11: .*"\/lib", which matches no file/,
        /^CODEOWNERS:2: .*"@acme\/core", but only a login can be assigned/,
      ].map((line) => expect.stringMatching(line)),
    );
  });

  test('fails for a near miss of an exempt label, and passes when GitHub is out of reach', async () => {
    const files = { [CONFIG_PATH]: 'stale:\n  exempt:\n    labels: [help-wanted]\n' };
    const { github, cli } = await cloneOf({ files, labels: ['help wanted'] });

    expect(await cli('config', 'check')).toMatchObject({ exitCode: 2 });
    github.failNext('*', 503);
    expect(await cli('config', 'check')).toMatchObject({
      exitCode: 0,
      stderr: expect.stringContaining('not compared'),
    });
    github.requests.length = 0;
    expect(await cli('config', 'check', '--offline')).toMatchObject({ exitCode: 0, stderr: '' });
    expect(github.requests).toEqual([]);
  });

  test('shows where each value comes from, and warns that a private shared file can be out of sight', async () => {
    const files = { [CONFIG_PATH]: 'mode: live\nreview:\n  maxComments: 3\n  drafts:\n' };
    const { cli, share } = await cloneOf({ files }, { REPOKEEPER_SHADOW: 'true' });
    share('review:\n  maxComments: 5\n  drafts: true\n', true);

    const { stdout, stderr } = await cli('config', 'check');

    expect(stdout.split('\n').map((line) => line.trim().split(/ {2,}/))).toEqual([
      [`${CONFIG_PATH} is valid.`],
      ['mode', '"shadow"', 'REPOKEEPER_SHADOW'],
      ['review.maxComments', '3', `${CONFIG_PATH}:3`],
      ['review.drafts', 'true', 'acme/.github/repokeeper.yml:3'],
      [''],
    ]);
    expect(stderr).toMatch(/is private.*workflow's token/);
  });

  test('names the mistake in a shared file, also in a repository with no file of its own', async () => {
    const { cli, share } = await cloneOf({ files: { 'README.md': '' } });
    share('\nmode: shadwo', true);

    expect(await cli('config', 'check')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching(/^acme\/\.github\/repokeeper\.yml:2: .*"shadwo"/),
    });
  });

  test("in a clone of the shared repository, checks the file being edited and not GitHub's", async () => {
    const { cli, cwd } = await cloneOf({ name: '.github', files: { 'repokeeper.yml': 'mode: shadwo' } });
    writeFileSync(join(cwd, 'repokeeper.yml'), 'mode: shadow');

    expect(await cli('config', 'check')).toMatchObject({
      exitCode: 0,
      stdout: expect.stringMatching(/^repokeeper\.yml is valid/),
    });
  });
});

describe('the JSON Schema and the manual', () => {
  const validate = new Ajv({ strict: false, validateFormats: false }).compile(configJsonSchema());
  const isAccepted = (text: string) => {
    try {
      return Boolean(parseConfig(text));
    } catch {
      return false;
    }
  };

  test.each([
    ['only comments', '# nothing\n', true],
    ['a label turned off', 'labels:\n  stale: false\n', true],
    ['an unknown key', 'stale:\n  maxAction: 3\n', false],
    ['a value out of range', 'stale:\n  maxActions: 0\n', false],
    ['a wrong type', 'triage:\n  enabled: "no"\n', false],
    ['a team with no label', 'triage:\n  teams:\n    - paths: [src]\n', false],
  ])('an editor and Repokeeper agree on %s', (_, text, isValid) => {
    expect([validate(parse(text)), isAccepted(text)]).toEqual([isValid, isValid]);
  });

  test('are up to date; `npm run generate` rewrites them', () => {
    for (const { url, text } of generatedFiles()) expect(readFileSync(url, 'utf8')).toBe(text);
    expect(manual()).toContain('| `maxActions` |');
  });

  test("the manual's examples are valid, and it names every setting of the operator", () => {
    const examples = [...manual().matchAll(/```yaml\n([^]*?)```/g)].map(([, text = '']) => text);
    const settings = [...Object.keys(SettingsSchema.entries), ...PLAIN_SETTINGS, ...SECRET_SETTINGS];

    expect(examples.map(isAccepted)).toEqual([true, true]);
    expect(settings.filter((name) => !manual().includes(`\`${name}\``))).toEqual([]);
  });
});
