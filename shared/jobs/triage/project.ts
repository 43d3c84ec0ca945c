/** What a repository says about itself: read the same way from GitHub and from a clone. */
import type { Checkout } from '../../code/checkout.ts';
import { cut } from '../../code/excerpts.ts';
import { folderOf } from '../../code/file-kinds.ts';
import { orUndefinedIfMissing } from '../../github/errors.ts';
import { readFile, readLabels, type Label } from '../../github/reads.ts';
import type { Repository } from '../../github/repository.ts';
import { request } from '../../github/rest.ts';
import { markdownLines } from '../../text/markdown.ts';
import { isTemplatePath, parseTemplate, TEMPLATE_FOLDER, type Template } from './templates.ts';

export interface Project {
  /** Its description and the opening of its README. */
  about: string;
  templates: Template[];
  /** A clone has none. */
  labels: Label[];
}

export const UNKNOWN_PROJECT: Project = { about: '', templates: [], labels: [] };

const MAX_TEMPLATES = 8;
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

function readTemplates(paths: string[], read: (path: string) => Promise<string | undefined>) {
  const chosen = paths.filter(isTemplatePath).slice(0, MAX_TEMPLATES);
  return Promise.all(chosen.map(async (path) => parseTemplate(path, (await read(path)) ?? '')));
}

/** Through the API, so that an issue which ends at the first stage costs no checkout. */
export async function projectOnGitHub(github: Repository): Promise<Project> {
  const [labels, readme, listing] = await Promise.all([
    readLabels(github),
    orUndefinedIfMissing(request(github, 'GET /readme', {})),
    orUndefinedIfMissing(request(github, 'GET /contents/{path}', { path: TEMPLATE_FOLDER })),
  ]);
  const paths = (Array.isArray(listing?.data) ? listing.data : [])
    .filter(({ type, size }) => type === 'file' && size <= MAX_TEMPLATE_BYTES)
    .map(({ path }) => path);
  const opening = openingOf(Buffer.from(readme?.data.content ?? '', 'base64').toString());
  return {
    about: `${github.description}\n${opening}`.trim(),
    templates: await readTemplates(paths, (path) => readFile(github, path)),
    labels,
  };
}

export async function projectInCheckout(checkout: Checkout): Promise<Project> {
  const paths = [...(await checkout.blobIds()).keys()];
  const readmes = paths.filter((path) => /(^|\/)readme(\.\w+)?$/i.test(path));
  const [readme] = README_FOLDERS.flatMap((folder) => readmes.filter((path) => folderOf(path) === folder));
  async function readSmall(path: string) {
    const text = (await checkout.readText(path)) ?? '';
    return Buffer.byteLength(text) <= MAX_TEMPLATE_BYTES ? text : undefined;
  }
  return {
    about: openingOf((readme && (await checkout.readText(readme))) ?? ''),
    templates: await readTemplates(paths, readSmall),
    labels: [],
  };
}
