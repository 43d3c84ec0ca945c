/** What a repository says about itself: read the same way from GitHub and from a clone. */
import { LRUCache } from 'lru-cache';
import type { Checkout } from '../../code/checkout.ts';
import { cut } from '../../code/excerpts.ts';
import { folderOf } from '../../code/file-kinds.ts';
import { orUndefinedIfMissing } from '../../github/errors.ts';
import { listFolder, readFile, readLabels, type Label } from '../../github/reads.ts';
import type { Repository } from '../../github/repository.ts';
import { request } from '../../github/rest.ts';
import { markdownLines } from '../../text/markdown.ts';
import { parseTemplate, TEMPLATE_FOLDER, templatePaths, type Template } from './templates.ts';

export interface Project {
  /** Its description and the opening of its README. */
  about: string;
  templates: Template[];
  /** A clone has none. */
  labels: Label[];
}

export const UNKNOWN_PROJECT: Project = { about: '', templates: [], labels: [] };

const MAX_TEMPLATES = 8;
const MAX_CACHED_TEMPLATES = 200;
const MAX_TEMPLATE_BYTES = 64 * 1024;
const README_HEAD_CHARACTERS = 12_000;
const OPENING_CHARACTERS = 450;
/** In the order in which GitHub looks. */
const README_FOLDERS = ['.github/', '', 'docs/'];

/** The first prose of a README, without the logo, badges and examples that it usually starts with. */
function openingOf(readme: string): string {
  const prose = markdownLines(readme.slice(0, README_HEAD_CHARACTERS))
    .filter(({ kind }) => kind === 'prose')
    .map(({ text }) => text)
    .join('\n')
    .replace(/<!--[^]*?-->|!\[[^[\]]*\](?:\([^()]*\)|\[[^[\]]*\])|<[^<>]*>|&\w+;/g, ' ')
    .replace(/\[([^[\]]*)\](?:\([^()]*\)|\[[^[\]]*\])/g, '$1')
    .split('\n')
    .map((line) => line.trim())
    // Link definitions, and reStructuredText's directives, options and badges.
    .filter((line) => /\p{L}/u.test(line) && !/^(\[.*\]:|\.\. |:[\w-]+:|\|)/.test(line));
  return cut(prose.join('\n').replace(/ {2,}/g, ' '), OPENING_CHARACTERS);
}

/** By repository, path and blob id, so an entry never goes out of date. It spares each issue a request a template. */
const knownTemplates = new LRUCache<string, Template>({ max: MAX_CACHED_TEMPLATES });

async function readTemplate(github: Repository, { path, sha }: { path: string; sha: string }) {
  const key = `${github.id} ${path} ${sha}`;
  const template =
    knownTemplates.get(key) ?? (await parseTemplate(path, (await readFile(github, path)) ?? ''));
  knownTemplates.set(key, template);
  return template;
}

async function listTemplates(github: Repository) {
  // Asking for a missing folder would be a counted 404 each time. This listing is a free 304 after the first.
  const top = await listFolder(github, '.github');
  const hasFolder = top.some(({ path }) => path === TEMPLATE_FOLDER);
  const entries = hasFolder ? await listFolder(github, TEMPLATE_FOLDER) : top;
  const paths = templatePaths(entries.map(({ path }) => path));
  return entries
    .filter(({ type, path, size }) => type === 'file' && paths.includes(path) && size <= MAX_TEMPLATE_BYTES)
    .slice(0, MAX_TEMPLATES);
}

/** Through the API, so that an issue which ends at the first stage costs no checkout. */
export async function projectOnGitHub(github: Repository): Promise<Project> {
  const [labels, readme, files] = await Promise.all([
    readLabels(github),
    orUndefinedIfMissing(request(github, 'GET /readme', {})),
    listTemplates(github),
  ]);
  const opening = openingOf(Buffer.from(readme?.data.content ?? '', 'base64').toString());
  return {
    about: `${github.description}\n${opening}`.trim(),
    templates: await Promise.all(files.map((file) => readTemplate(github, file))),
    labels,
  };
}

export async function projectInCheckout(checkout: Checkout): Promise<Project> {
  const paths = [...(await checkout.blobIds()).keys()];
  const readmes = paths.filter((path) => /(^|\/)readme(\.\w+)?$/i.test(path));
  const [readme = ''] = README_FOLDERS.flatMap((folder) =>
    readmes.filter((path) => folderOf(path) === folder),
  );
  const templates = templatePaths(paths).slice(0, MAX_TEMPLATES);
  const texts = await checkout.readTexts([readme, ...templates]);
  const small = [...texts].filter(
    ([path, text]) => path !== readme && Buffer.byteLength(text) <= MAX_TEMPLATE_BYTES,
  );
  return {
    about: openingOf(texts.get(readme) ?? ''),
    templates: await Promise.all(small.map(([path, text]) => parseTemplate(path, text))),
    labels: [],
  };
}
