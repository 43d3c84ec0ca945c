/** An issue saved as Markdown, text or JSON. */
import * as v from 'valibot';
import { InputError } from '../shared/core/errors.ts';
import { parseInput, parseJsonInput } from '../shared/core/validate.ts';
import { parseItemReference } from './item-reference.ts';
import { MEGABYTE, readTextFile } from './read-file.ts';
import type { Terminal } from './terminal.ts';

export const MAX_ITEM_FILE_BYTES = MEGABYTE;

export interface LoadedItem {
  title: string;
  body: string;
  number?: number;
  /** `owner/name`. */
  repository?: string;
  labels: string[];
  author?: string;
  comments: { author?: string; body: string }[];
}

const Text = v.nullish(v.string());
const Account = v.nullish(v.object({ login: Text }));

/** Covers the REST shape and that of `gh issue view --json`, which says `author` and lists the comments. */
const IssueJsonSchema = v.object({
  title: v.string(),
  body: Text,
  number: v.nullish(v.pipe(v.number(), v.safeInteger(), v.minValue(0))),
  html_url: Text,
  url: Text,
  repository_url: Text,
  user: Account,
  author: Account,
  labels: v.nullish(v.array(v.union([v.string(), v.object({ name: v.string() })]))),
  comments: v.nullish(
    v.union([v.number(), v.array(v.object({ author: Account, user: Account, body: Text }))]),
  ),
});

const EnvelopeSchema = v.looseObject({
  repository: v.fallback(v.optional(v.object({ full_name: Text })), undefined),
});

function plainLines(text: string | null | undefined): string {
  return (text ?? '')
    .replace(/\r\n?/g, '\n')
    .replace(/^\s*\n/, '')
    .trimEnd();
}

function fromJson(text: string, source: string): LoadedItem {
  const envelope = parseJsonInput(EnvelopeSchema, text, source);
  // A webhook payload holds the item one level down.
  const issue = parseInput(
    IssueJsonSchema,
    'title' in envelope ? envelope : (envelope['issue'] ?? envelope['pull_request'] ?? envelope),
    source,
  );
  const reference = parseItemReference(issue.html_url ?? issue.url ?? '');
  return {
    title: issue.title.trim(),
    body: plainLines(issue.body),
    number: issue.number ?? reference?.number,
    repository:
      envelope.repository?.full_name ??
      reference?.repository ??
      issue.repository_url?.match(/\/repos\/([^/]+\/[^/]+)$/)?.[1],
    labels: (issue.labels ?? []).map((label) => (typeof label === 'string' ? label : label.name)),
    author: (issue.user ?? issue.author)?.login ?? undefined,
    comments: (Array.isArray(issue.comments) ? issue.comments : []).map((comment) => ({
      author: (comment.user ?? comment.author)?.login ?? undefined,
      body: plainLines(comment.body),
    })),
  };
}

function fromText(text: string): LoadedItem {
  const [first = '', ...rest] = text.trimStart().split('\n');
  const isUnderlined = /^(={3,}|-{3,})\s*$/.test(rest[0] ?? '');
  const title = first.replace(/^#{1,6}(\s+|$)/, '').trim();
  return { title, body: plainLines(rest.slice(isUnderlined ? 1 : 0).join('\n')), labels: [], comments: [] };
}

export function refuseBinary(text: string, source: string): void {
  if (!text.includes('\0')) return;
  throw new InputError(
    `Cannot read ${source}: it holds NUL bytes, so it is binary or UTF-16. Save it as UTF-8 text.`,
  );
}

export function parseItemFile(text: string, source: string): LoadedItem {
  refuseBinary(text, source);
  if (!text.trim()) throw new InputError(`${source} is empty. Its first line should be the issue's title.`);
  // A title may begin with a bracket, as in "[Bug] ..." or "{{name}} is not replaced".
  const isJson = /\.json$/i.test(source) || /^\s*\{\s*"[^"\n]*"\s*:/.test(text);
  return isJson ? fromJson(text, source) : fromText(text);
}

export async function readItemFile(terminal: Terminal, path: string): Promise<LoadedItem> {
  if (/^https?:\/\//.test(path))
    throw new InputError(`${path} is not the address of an issue or pull request.`);
  return parseItemFile(await readTextFile(terminal, path, MAX_ITEM_FILE_BYTES), path);
}
