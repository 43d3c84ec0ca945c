/** Rules about which files changed, whatever is in them. */
import { baseName, folderOf, isLockfilePath } from '../../../code/file-kinds.ts';
import type { ReviewConfig } from '../../../config/review.ts';
import type { ChangedFile, ChangeSet } from '../change-set.ts';
import { plural, ruleFinding, type Finding } from '../finding.ts';

const NODE_MANIFESTS = ['package.json', 'pnpm-workspace.yaml', '.yarnrc.yml', '.npmrc'];

/** The first is the one to name. */
const MANIFESTS: Record<string, string[]> = {
  'package-lock.json': NODE_MANIFESTS,
  'npm-shrinkwrap.json': NODE_MANIFESTS,
  'yarn.lock': NODE_MANIFESTS,
  'pnpm-lock.yaml': NODE_MANIFESTS,
  'bun.lock': NODE_MANIFESTS,
  'bun.lockb': NODE_MANIFESTS,
  'Cargo.lock': ['Cargo.toml'],
  'go.sum': ['go.mod'],
  'poetry.lock': ['pyproject.toml'],
  'uv.lock': ['pyproject.toml'],
  'pdm.lock': ['pyproject.toml'],
  'Pipfile.lock': ['Pipfile'],
  'Gemfile.lock': ['Gemfile', '.gemspec', 'version.rb'],
  'composer.lock': ['composer.json'],
  'pubspec.lock': ['pubspec.yaml'],
  'mix.lock': ['mix.exs'],
};

export function findLoneLockfiles({ files, ignored }: ChangeSet): Finding[] {
  const paths = [...files.map(({ path }) => path), ...ignored];
  return files.flatMap((file) => {
    const name = baseName(file.path);
    const manifests = Object.hasOwn(MANIFESTS, name) ? MANIFESTS[name] : undefined;
    if (!manifests || file.status !== 'modified' || file.kind === 'vendored') return [];
    // A workspace's lockfile follows the manifests of all its members, and a path dependency can be anywhere.
    const scope = name === 'Cargo.lock' || name === 'go.sum' ? '' : folderOf(file.path);
    const isExplained = paths.some(
      (path) => path.startsWith(scope) && manifests.some((end) => path.endsWith(end)),
    );
    if (isExplained) return [];
    const message = `This lockfile changed, but no \`${manifests[0]}\` did. That is right for a deliberate update; otherwise restore it.`;
    const line = file.added[0]?.newLine;
    return ruleFinding({ rule: 'lone-lockfile', severity: 'warning', file: file.path, line, message });
  });
}

export function findLargeBinaries(files: ChangedFile[], { maxBinaryKilobytes }: ReviewConfig): Finding[] {
  // Git gives no lines for very large text either, and that weighs as much on a clone.
  return files
    .filter((file) => file.isOpaque && !isLockfilePath(file.path) && file.size > maxBinaryKilobytes * 1024)
    .map(({ path, size }) =>
      ruleFinding({
        rule: 'large-binary',
        severity: 'warning',
        file: path,
        message: `This file is binary or too large to diff. It takes ${(size / 1024 / 1024).toFixed(1)} MB, and every clone will carry it for good. Use Git LFS or a release asset.`,
      }),
    );
}

export function findTooManyFiles(fileCount: number, { manyFiles }: ReviewConfig): Finding[] {
  if (fileCount <= manyFiles) return [];
  const message = `This pull request changes ${plural(fileCount, 'file')}. Smaller ones get a closer review: split it if the parts can stand alone.`;
  return [ruleFinding({ rule: 'many-files', severity: 'suggestion', file: '', message })];
}
