import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { configJsonSchema } from '../../cli/config/options.ts';
import { configTemplate } from '../../cli/init.ts';
import { PLAIN_SETTINGS, SECRET_SETTINGS } from '../../infra/operator-settings.ts';
import { packagePath } from '../../infra/package-files.ts';
import { generatedFiles } from '../../scripts/generated-files.ts';
import { parseConfig } from '../../shared/config/parse.ts';
import { CONFIG_PATH, DEFAULT_CONFIG } from '../../shared/config/schema.ts';
import { SettingsSchema } from '../../shared/config/settings.ts';
import { runCli, scratchFolder } from '../support/cli.ts';
import { FakeGitHub } from '../support/github/index.ts';

const uncommented = configTemplate().replace(/^( *)#(?=\w)/gm, '$1');
const manual = () => readFileSync(packagePath('docs/configuration.md'), 'utf8');

function workTree(config: string, path = CONFIG_PATH): string {
  const folder = scratchFolder();
  mkdirSync(join(folder, '.github'));
  writeFileSync(join(folder, path), config);
  return folder;
}

describe('init', () => {
  test('writes at the top of the work tree a file that passes the check and changes nothing', async () => {
    const root = scratchFolder();
    for (const folder of ['.git', 'src']) mkdirSync(join(root, folder));
    const cwd = join(root, 'src');

    expect(await runCli(['init', '--schema'], { cwd })).toMatchObject({ exitCode: 0 });

    const text = readFileSync(join(root, CONFIG_PATH), 'utf8');
    expect(parseConfig(text)).toEqual(DEFAULT_CONFIG);
    const schemaFile = /\$schema=(\S+)/.exec(text)?.[1] ?? '';
    expect(JSON.parse(readFileSync(join(root, '.github', schemaFile), 'utf8'))).toEqual(configJsonSchema());
    expect(await runCli(['config', 'check'], { cwd })).toEqual({
      exitCode: 0,
      stdout: `../${CONFIG_PATH} is valid.\n`,
      stderr: '',
    });
  });

  test('shows every option with its real default', () => {
    expect(parse(uncommented)).toMatchObject(DEFAULT_CONFIG);
    expect(parseConfig(uncommented)).toMatchObject(DEFAULT_CONFIG);
  });

  test('replaces an existing file only when forced', async () => {
    const cwd = workTree('mode: shadow\n');
    const mode = () => parseConfig(readFileSync(join(cwd, CONFIG_PATH), 'utf8')).mode;

    expect(await runCli(['init'], { cwd })).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('--force'),
    });
    expect(mode()).toBe('shadow');
    await runCli(['init', '--force'], { cwd });
    expect(mode()).toBe('live');
  });
});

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

  test('compares exempt labels with the repository, and passes when GitHub is out of reach', async () => {
    const github = await new FakeGitHub().listen();
    onTestFinished(() => github.close());
    github.createRepository({ labels: ['help wanted'] });
    const cwd = workTree('stale:\n  exempt:\n    labels: [help-wanted]\n');
    const setUp =
      'git init -q && git -c user.name=m -c user.email=m@example.com commit -q --allow-empty -m First';
    execFileSync('sh', ['-c', `${setUp} && git remote add origin ${github.serverUrl}/acme/widgets.git`], {
      cwd,
    });
    const env = {
      GITHUB_API_URL: github.apiUrl,
      GITHUB_SERVER_URL: github.serverUrl,
      GITHUB_TOKEN: github.personalToken,
    };

    expect(await runCli(['config', 'check'], { cwd, env })).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('"help-wanted", but the repository\'s label is "help wanted"'),
    });
    github.failNext('*', 503);
    expect(await runCli(['config', 'check'], { cwd, env })).toMatchObject({
      exitCode: 0,
      stderr: expect.stringContaining('not compared'),
    });
    github.requests.length = 0;
    expect(await runCli(['config', 'check', '--offline'], { cwd, env })).toMatchObject({
      exitCode: 0,
      stderr: '',
    });
    expect(github.requests).toEqual([]);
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
    ['the file from init', configTemplate(), true],
    ['every option', uncommented, true],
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

    expect(examples.map(isAccepted)).toEqual([true]);
    expect(settings.filter((name) => !manual().includes(`\`${name}\``))).toEqual([]);
  });
});
