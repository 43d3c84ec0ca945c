import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli } from './support/cli.ts';
import { PROJECT_ROOT } from './support/processes.ts';

const read = (path: string) => readFileSync(join(PROJECT_ROOT, path), 'utf8');
const PAGES = readdirSync(join(PROJECT_ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
  .filter((path) => path.endsWith('.md'))
  .map((path) => join('docs', path));

function anchorsOf(page: string): string[] {
  return [...read(page).matchAll(/^#+ (.+)$/gm)].map(([, heading = '']) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test('every link in the manual leads somewhere, and every page is linked to', () => {
  const links = ['README.md', ...PAGES].flatMap((page) =>
    [
      ...read(page)
        .replace(/```[^]*?```|`[^`\n]*`/g, '')
        .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g),
    ].map(([, path, anchor]) => ({
      page,
      target: path ? join(dirname(page), path) : page,
      anchor,
    })),
  );

  expect(
    links.filter(
      ({ target, anchor }) =>
        !existsSync(join(PROJECT_ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
    ),
  ).toEqual([]);
  expect(PAGES.filter((page) => !links.some(({ target }) => target === page))).toEqual([]);
});

test('the files that the architecture page names exist', () => {
  const named = [...read('docs/architecture.md').matchAll(/`(\w+\/[\w/-]+\.ts)`/g)].map(([, path]) => path!);

  expect(named).toContain('runner/run.ts');
  expect(named.filter((path) => !existsSync(join(PROJECT_ROOT, 'shared', path)))).toEqual([]);
});

test('the manual lists every command', async () => {
  const commands = [...(await runCli(['--help'])).stdout.matchAll(/^ {2}([a-z]+) /gm)].map(
    ([, name]) => name,
  );

  expect(commands).toContain('triage');
  expect(
    commands.filter((name) => name !== 'help' && !read('docs/cli.md').includes(`\`repokeeper ${name}`)),
  ).toEqual([]);
});
