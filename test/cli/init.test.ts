import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { configJsonSchema } from '../../cli/config/schema.ts';
import { labelMatcher } from '../../shared/config/labels.ts';
import { parseConfig } from '../support/config.ts';
import { proposalText, propose } from '../../shared/config/propose.ts';
import { CONFIG_PATH, DEFAULT_CONFIG } from '../../shared/config/schema.ts';
import { runCli, scratchFolder } from '../support/cli.ts';
import { cloneOf } from './clone.ts';

const written = (cwd: string) => readFileSync(join(cwd, CONFIG_PATH), 'utf8');

const FILES = {
  '.github/ISSUE_TEMPLATE/bug.yml':
    '\uFEFFname: Report a bug\r\nlabels: [broken, needs triage]\r\nbody: []\r\n',
  '.github/ISSUE_TEMPLATE/idea.md':
    '---\nname: Feature request\nlabels: "Type: Feature, needs triage"\n---\n',
  '.github/ISSUE_TEMPLATE/config.yml': 'blank_issues_enabled: false\n',
  '.github/ISSUE_TEMPLATE/half-written.yml': 'labels: [',
  '.github/CODEOWNERS': '* @maintainer\n/src/cli/** @maintainer\n/web/ @acme/site\n',
  'src/cli/main.ts': '',
  'web/index.html': '',
};
const LABELS = [
  'broken',
  'Type: Feature',
  'needs triage',
  'status: needs info',
  'area/cli',
  'area/site',
  'area/db',
  'P0',
  'P1',
  'release/1',
  'release/2',
];
const FROM_FORMS = { bug: 'broken', feature: 'Type: Feature' };

test("proposes the repository's labels, allow-list and teams, in a file that passes the check", async () => {
  const { cwd, cli } = await cloneOf({ files: FILES, labels: LABELS });

  expect(await cli('init')).toMatchObject({
    exitCode: 0,
    stderr: expect.stringMatching(/^\.github\/CODEOWNERS:3: .*"@acme\/site".*triage\.teams/),
  });

  expect(parse(written(cwd))).toEqual({
    labels: { ...FROM_FORMS, needsInfo: 'status: needs info' },
    triage: {
      allowedLabels: ['area/*', 'p[0-9]*'],
      needsTriageLabel: 'needs triage',
      assignCodeOwners: true,
      teams: [
        { label: 'area/cli', paths: ['/src/cli/**'] },
        { label: 'area/site', paths: ['/web/'] },
      ],
    },
  });
  expect(written(cwd)).toMatch(/# The model may apply these.*\n {2}allowedLabels/);
  const { valid, warnings } = JSON.parse((await cli('config', 'check', '--json')).stdout);
  expect({ valid, warnings }).toEqual({ valid: true, warnings: [expect.stringContaining('@acme/site')] });
});

test.each([
  ['a public repository gives all its labels', false, 'status: needs info', /CODEOWNERS/],
  [
    'a private one gives those of its forms',
    true,
    'needs-info',
    /Only the labels in the issue forms.*GITHUB_TOKEN/,
  ],
])('with no token, %s', async (_, isPrivate, needsInfo, note) => {
  const { cwd, cli } = await cloneOf(
    { files: FILES, labels: LABELS, private: isPrivate },
    { GITHUB_TOKEN: '' },
  );

  expect(await cli('init')).toMatchObject({ exitCode: 0, stderr: expect.stringMatching(note) });
  expect(parseConfig(written(cwd))).toMatchObject({
    labels: { ...FROM_FORMS, needsInfo },
    triage: { needsTriageLabel: 'needs triage' },
  });
});

test('leaves to the shared file what it sets', async () => {
  const { cwd, cli, share } = await cloneOf({ files: FILES, labels: LABELS });
  share('triage: { assignCodeOwners: false, teams: [], allowedLabels: [] }\nlabels: { bug: false }');

  await cli('init');

  expect(parse(written(cwd))).toEqual({
    labels: { feature: 'Type: Feature', needsInfo: 'status: needs info' },
    triage: { needsTriageLabel: 'needs triage' },
  });
});

test.each([
  [['Area: CLI', 'Area: Web'], ['areas']],
  [
    ['[Component] CLI', '[Component] Web'],
    ['[Type] Bug', '[Type] Task'],
  ],
  [
    ['A-cli', 'A-web', 'P-high', 'P-low'],
    ['S-blocked', 'S-waiting', 'a11y'],
  ],
  [
    ['🔥 priority: high', '🔥 priority: low', 'P1: urgent', 'P2: soon'],
    ['performance', 'os/linux'],
  ],
  [['!area *cli', '!area *web'], ['ship it']],
])('the allow-list covers %j and not %j', (allowed, others) => {
  const labels = [...allowed, ...others];
  const { triage } = parseConfig(proposalText(propose({ labels, forms: [], codeowners: '' })));

  expect(labels.filter(labelMatcher(triage.allowedLabels))).toEqual(allowed);
});

test('with nothing to go on, writes at the top of the work tree a file that changes nothing', async () => {
  const root = scratchFolder();
  for (const folder of ['.git', 'src']) mkdirSync(join(root, folder));
  const cwd = join(root, 'src');

  expect(await runCli(['init', '--schema'], { cwd })).toMatchObject({ exitCode: 0 });

  expect(parseConfig(written(root))).toEqual(DEFAULT_CONFIG);
  const schemaFile = /\$schema=(\S+)/.exec(written(root))?.[1] ?? '';
  expect(JSON.parse(readFileSync(join(root, '.github', schemaFile), 'utf8'))).toEqual(configJsonSchema());
  expect(await runCli(['config', 'check'], { cwd })).toEqual({
    exitCode: 0,
    stdout: `../${CONFIG_PATH} is valid.\n`,
    stderr: '',
  });
});

test('replaces an existing file only when forced', async () => {
  const { cwd, cli } = await cloneOf({ files: { [CONFIG_PATH]: 'mode: shadow\n' } });

  expect(await cli('init')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('--force') });
  expect(parseConfig(written(cwd)).mode).toBe('shadow');
  await cli('init', '--force');
  expect(parseConfig(written(cwd)).mode).toBe('live');
});
