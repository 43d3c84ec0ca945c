/** The two folders that go to Cloud Build. Each is put together from a list, so no stray file of a checkout travels. */
import { execFile } from 'node:child_process';
import { cp, readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { inScratchFolder } from '../shared/core/scratch.ts';
import { NODE_MAJOR } from './names.ts';
import { packagePath, readPackageJson, RUNS_FROM_SOURCE } from './package-files.ts';

interface Manifest {
  name: string;
  version: string;
  type: string;
  main: string;
  dependencies: Record<string, string>;
}

interface Lockfile {
  packages: Record<string, { dev?: boolean }>;
}

/** Calls `use` with this release's compiled code. A checkout is compiled afresh, since its `dist/` may be stale. */
export function withCompiledCode<Result>(use: (dist: string) => Promise<Result>): Promise<Result> {
  if (!RUNS_FROM_SOURCE) return use(packagePath('dist'));
  return inScratchFolder(async (folder) => {
    const dist = join(folder, 'dist');
    await promisify(execFile)(process.execPath, [packagePath('scripts/build.mjs'), dist], {
      cwd: packagePath(),
    });
    return use(dist);
  });
}

/** Compiled code, and a manifest with no scripts and no development packages: the buildpack only has to install. */
export async function stageFunctions(folder: string, dist: string): Promise<void> {
  for (const part of ['functions', 'shared']) {
    await cp(join(dist, part), join(folder, 'dist', part), { recursive: true });
  }
  const { name, version, type, main, dependencies } = readPackageJson<Manifest>('package.json');
  const root = { name, version, dependencies, engines: { node: `${NODE_MAJOR}.x` } };
  await writeJson(join(folder, 'package.json'), { ...root, private: true, type, main });

  const lock = JSON.parse(await readFile(join(dist, 'lockfile.json'), 'utf8')) as Lockfile;
  const packages = Object.fromEntries(Object.entries(lock.packages).filter(([, { dev }]) => !dev));
  await writeJson(join(folder, 'package-lock.json'), { ...lock, packages: { ...packages, '': root } });
  // No dependency needs its install script, so none gets to run with the builder's credentials.
  await writeFile(join(folder, '.npmrc'), 'ignore-scripts=true\n');
}

export async function stageTerraform(folder: string, variables: object): Promise<void> {
  for (const file of ['apis.json', 'firestore.indexes.json', 'firestore.rules']) {
    await cp(packagePath('infra', file), join(folder, file));
  }
  await cp(packagePath('infra/terraform'), join(folder, 'terraform'), {
    recursive: true,
    filter: (path) => basename(path) === 'terraform' || path.endsWith('.tf'),
  });
  await writeJson(join(folder, 'terraform', 'terraform.tfvars.json'), variables);
}

function writeJson(path: string, value: object): Promise<void> {
  return writeFile(path, `${JSON.stringify(value, null, 2)}\n`);
}
