/** From the source to a running function: pack, install elsewhere, deploy, and build the upload as Google would. */
import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { authClientFor } from '../../cli/deploy/host.ts';
import { DATABASE } from '../../infra/names.ts';
import { packagePath } from '../../infra/package-files.ts';
import { stageFunctions, withCompiledCode } from '../../infra/upload.ts';
import type { Environment } from '../../shared/core/ports.ts';
import { firestoreStore } from '../../shared/store/firestore.ts';
import { scratchFolder } from '../support/cli.ts';
import { emulatorJar, startFirestoreEmulator } from '../support/firestore-emulator.ts';
import { readFolder, writeFolder } from '../support/gcloud/builds.ts';
import { startCloud } from '../support/gcloud/cloud.ts';
import { PROJECT_ID } from '../support/gcloud/index.ts';
import { BUG_REPORT, SOURCE_FILE, TRIAGE_FILES } from '../support/triage-answers.ts';
import { run, tool, TOOLS } from './tools.ts';

const scratch = mkdtempSync(join(tmpdir(), 'repokeeper-package-'));
const source = join(scratch, 'source');
const QUIET = ['--loglevel=error', '--prefer-offline', '--no-audit', '--no-fund'];
/** `npm run` describes this checkout in the environment, and a nested npm would act on it. */
const outside: Environment = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(package|lifecycle|config_(local_|global_)?prefix)/.test(name),
  ),
);
let tarball: string;
let sourceFiles: string[];

async function commitAll(cwd: string): Promise<string> {
  const identity = ['-c', 'user.name=maintainer', '-c', 'user.email=maintainer@example.com'];
  for (const args of [
    ['init', '-q'],
    ['add', '.'],
    [...identity, 'commit', '-qm', 'First'],
  ])
    await run('git', args, { cwd });
  return cwd;
}

/** Gives the path of the installed command. */
async function install(name: string, ...args: string[]): Promise<string> {
  const prefix = join(scratch, name);
  const command = join(prefix, 'bin/repokeeper');
  if (!existsSync(command))
    await run('npm', ['install', '--global', '--prefix', prefix, ...QUIET, ...args], {
      cwd: scratch,
      env: outside,
    });
  return command;
}

beforeAll(async () => {
  const listed = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: packagePath(),
  });
  sourceFiles = listed.split('\0').filter((path) => path && existsSync(packagePath(path)));
  for (const path of sourceFiles) cpSync(packagePath(path), join(source, path));
  await commitAll(source);
  // With no node_modules there, this also takes the path of `prepare` that fetches the compiler.
  await run('npm', ['pack', '--pack-destination', scratch, ...QUIET], { cwd: source, env: outside });
  tarball = join(scratch, readdirSync(scratch).find((name) => name.endsWith('.tgz')) ?? '');
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test('the package holds the skills and infra/, and no tests or sources', async () => {
  const packed = (await run('tar', ['-tzf', tarball]))
    .trim()
    .split('\n')
    .map((path) => path.replace('package/', ''));
  const skills = sourceFiles
    .filter((path) => /^shared\/.*SKILL\.md$/.test(path))
    .map((path) => `dist/${path}`);
  const infra = sourceFiles.filter((path) => /^(infra|schemas)\//.test(path) && !path.endsWith('.ts'));

  expect(skills.length).toBeGreaterThan(4);
  expect(
    [...skills, ...infra, 'cloudbuild.yaml', 'dist/lockfile.json'].filter((path) => !packed.includes(path)),
  ).toEqual([]);
  expect(packed.filter((path) => /(^|\/)test\/|\.(test|slow|tftest)\.|\.ts$/.test(path))).toEqual([]);
});

test.each([
  ['npm pack', () => install('packed', tarball)],
  ['a git URL', () => install('cloned', '--install-links', `git+file://${source}`)],
])(
  'installed from %s, it triages an issue of another repository and parses its code',
  async (_, installed) => {
    const command = await installed();
    const files = { ...TRIAGE_FILES, 'issue.md': `${BUG_REPORT.title}\n\n${BUG_REPORT.body}` };
    const cwd = await commitAll(writeFolder(scratchFolder(), files));
    const options = {
      cwd,
      env: {
        PATH: process.env.PATH,
        REPOKEEPER_DATA_DIR: scratchFolder(),
        GITHUB_API_URL: 'http://127.0.0.1:9',
      },
    };

    const triage = JSON.parse(await run(command, ['triage', 'issue.md', '--json'], options)) as {
      evidence: { files: { path: string }[] };
    };

    expect(triage.evidence.files[0]?.path).toBe(SOURCE_FILE);
    const symbols = join(dirname(command), '../lib/node_modules/repokeeper/dist/shared/code/symbols.js');
    const script = `const { parsesCleanly } = await import('${symbols}'); console.log(await parsesCleanly('a.py', 'x = 1'), await parsesCleanly('a.go', '}{'))`;
    expect(await run(process.execPath, ['--input-type=module', '-e', script], options)).toBe('true false\n');
  },
);

test('a global install from git without --install-links stops and says so', async () => {
  await expect(install('linked', `git+file://${source}`)).rejects.toThrow(/add --install-links/);
});

/** The steps of Google's Node.js buildpacks for a function that has no build script. */
async function buildAsBuildpack(cwd: string): Promise<void> {
  const env = {
    ...outside,
    NODE_ENV: 'production',
    PATH: `${dirname(tool('node'))}${delimiter}${process.env.PATH}`,
  };
  expect(await run('node', ['--version'], { env })).toMatch(/^v24\./);
  await run(tool('npm'), ['ci', ...QUIET], { cwd, env });
  await run('node', ['--check', 'dist/functions/index.js'], { cwd, env });
  expect(existsSync(join(cwd, 'node_modules/.bin/functions-framework'))).toBe(true);
  expect(existsSync(join(cwd, 'node_modules/typescript'))).toBe(false);
}

test.skipIf(!TOOLS || !emulatorJar)(
  'the installed command deploys, and its upload passes the end-to-end test on Node 24',
  async () => {
    const command = await install('packed', tarball);
    const emulator = await startFirestoreEmulator();
    onTestFinished(emulator.stop);
    const port = Number(emulator.host.split(':')[1]);
    const database = { projectId: PROJECT_ID, databaseId: DATABASE, host: '127.0.0.1', port, ssl: false };
    const cloud = await startCloud({
      store: firestoreStore({ ...database, authClient: await authClientFor(async () => 'owner') }),
    });
    cloud.github.createRepository();
    const env = {
      ...cloud.environment(),
      FIRESTORE_EMULATOR_HOST: emulator.host,
      METADATA_SERVER_DETECTION: 'none',
    };
    const repokeeper = (...args: string[]) =>
      run(process.execPath, [command, ...args, '--project', PROJECT_ID], { cwd: scratch, env });

    expect(await repokeeper('deploy', '--github-url', cloud.github.serverUrl)).toContain(
      '/installations/new',
    );
    expect(await repokeeper('doctor')).toMatch(/^(ok .*\n){8}$/);

    const upload = writeFolder(
      join(scratch, 'upload'),
      cloud.gcloud.uploads.find((files) => 'package.json' in files) ?? {},
    );
    const fromCheckout = scratchFolder();
    await withCompiledCode((dist) => stageFunctions(fromCheckout, dist));
    expect(readFolder(fromCheckout), 'a checkout uploads the same').toEqual(readFolder(upload));
    await buildAsBuildpack(upload);
    const e2e = {
      ...outside,
      NO_COLOR: '1',
      REPOKEEPER_E2E_BUILD: upload,
      REPOKEEPER_E2E_NODE: tool('node'),
    };
    const report = await run('npx', ['vitest', 'run', 'test/e2e'], { cwd: packagePath(), env: e2e });
    console.log(report);
    expect(report).toMatch(/Tests +\d+ passed \(\d+\)/);
  },
);
