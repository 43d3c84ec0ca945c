// Compiles the source, and copies the files that it reads at run time beside it.
import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, cpSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';

const root = join(import.meta.dirname, '..');
const out = process.argv[2] ? resolve(process.argv[2]) : join(root, 'dist');

if (!process.argv[2]) rmSync(out, { recursive: true, force: true });
for (const folder of ['shared', 'cli']) {
  cpSync(join(root, folder), join(out, folder), { recursive: true, filter: (path) => !path.endsWith('.ts') });
}
// `npm pack` leaves out the root lockfile, and `deploy` needs it to pin the upload.
copyFileSync(join(root, 'package-lock.json'), join(out, 'lockfile.json'));
const compiler = join(root, 'node_modules/typescript/bin/tsc');
execFileSync(
  process.execPath,
  [compiler, '-p', join(root, 'tsconfig.build.json'), '--outDir', out, ...process.argv.slice(3)],
  { stdio: 'inherit' },
);
chmodSync(join(out, 'cli/main.js'), 0o755);
