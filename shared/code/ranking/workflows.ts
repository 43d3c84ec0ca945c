import type { Checkout } from '../checkout.ts';
import type { CodeIndex } from '../indexing/code-index.ts';
import { stemOf } from '../indexing/path-facts.ts';
import type { IssueText } from './query.ts';
import type { ResolvedReference } from './resolve-references.ts';

const MAX_WORKFLOWS = 200;
const RUN_LINK = '/actions/runs/';
const WORKFLOW_FIELD = /\bworkflow\**:.*/gi;

const plainWords = (text: string) =>
  ` ${text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim()} `;

/** The workflows that an issue names: by path, or as a log and a person do, by their `name:` or their file's. */
export async function namedWorkflows(
  checkout: Checkout,
  { files, fileNumbers }: CodeIndex,
  { title, body }: IssueText,
  references: readonly ResolvedReference[],
): Promise<Set<number>> {
  const isWorkflow = (file: number) => files[file]!.facts.kind === 'workflow';
  // Every project's .travis.yml has that name, so a mention of one at the root may be of the reporter's own.
  const isOurs = (file: number) => isWorkflow(file) && files[file]!.path.includes('/');
  const named = new Set(
    references.flatMap((each) => (each.files.length === 1 ? each.files.filter(isOurs) : [])),
  );
  const text = `${title}\n${body}`;
  const linksRun = text.includes(RUN_LINK);
  if (!linksRun && !/workflow/i.test(text)) return named;

  // In passing, "our release workflow" is the reporter's own. A title, a run's link or a log's field is meant.
  const words = plainWords(linksRun ? text : [title, ...(body.match(WORKFLOW_FIELD) ?? [])].join('\n'));
  const paths = files.filter((_, file) => isWorkflow(file)).map(({ path }) => path);
  for (const [path, source] of await checkout.readTexts(paths.slice(0, MAX_WORKFLOWS))) {
    const names = [stemOf(path), /^name:(.*)/m.exec(source)?.[1] ?? ''].map(plainWords);
    const isNamed = names.some((name) => {
      if (name.trim() === '') return false;
      // A name is made of ordinary words, so it counts only beside "workflow", or in the title of a linked run.
      if (words.includes(` workflow${name}`) || words.includes(`${name}workflow `)) return true;
      return linksRun && name.trim().includes(' ') && plainWords(title).includes(name);
    });
    if (isNamed) named.add(fileNumbers.get(path)!);
  }
  return named;
}
