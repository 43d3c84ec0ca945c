import { StringDecoder } from 'node:string_decoder';
import { maskSecrets } from '../text/secrets.ts';
import { streamGit } from './git.ts';

export interface GrepQuery {
  pattern: string;
  /** The pattern is a Perl-style regular expression, not plain text. */
  isRegex?: boolean;
  ignoreCase?: boolean;
  wholeWord?: boolean;
  /** A file or folder to search in. */
  under?: string | undefined;
  /** Search only files with these extensions, given without the dot. Quicker than `accept`. */
  extensions?: readonly string[];
  /** Which files' matches to keep. */
  accept?: (path: string) => boolean;
  maxMatches?: number;
  maxMatchesPerFile?: number;
  timeLimitMs?: number;
}

export interface GrepMatch {
  path: string;
  line: number;
  /** Of a long line, the part around the match, with `…` where it is cut. */
  text: string;
  /** How many later matches in the file `maxMatchesPerFile` left out. */
  more?: number;
}

export interface GrepResult {
  matches: GrepMatch[];
  /** Why there may be more matches than these. */
  cutShortBy?: 'match-limit' | 'time-limit';
}

const DEFAULT_MAX_MATCHES = 200;
const DEFAULT_TIME_LIMIT_MS = 5000;
const MAX_LINE_BYTES = 240;
const BYTES_BEFORE_MATCH = 80;
const MAX_RECORD_CHARACTERS = 1024 * 1024;

/** A pattern, for JavaScript or for git, that matches this very text. */
export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
}

/** Git counts the column in bytes. A long line is masked first, so that cutting cannot leave half a credential. */
function aroundMatch(line: string, column: number): string {
  const whole = Buffer.from(line);
  if (whole.length <= MAX_LINE_BYTES) return whole.toString();
  const bytes = Buffer.from(maskSecrets(line));
  const at = Buffer.byteLength(maskSecrets(whole.toString('utf8', 0, column)));
  const start = Math.max(0, Math.min(at - BYTES_BEFORE_MATCH, bytes.length - MAX_LINE_BYTES));
  const end = start + MAX_LINE_BYTES;
  return `${start > 0 ? '…' : ''}${bytes.toString('utf8', start, end)}${end < bytes.length ? '…' : ''}`;
}

/** Splits `commit:path NUL line NUL column NUL text LF` records, keeping only the start of a very long one. */
async function* parseMatches(
  chunks: AsyncIterable<Buffer>,
  commit: string,
): AsyncGenerator<GrepMatch & { column: number }> {
  const decoder = new StringDecoder();
  let pending = '';
  for await (const chunk of chunks) {
    const records = (pending + decoder.write(chunk)).split('\n');
    pending = (records.pop() ?? '').slice(0, MAX_RECORD_CHARACTERS);
    for (const record of records) {
      const [name = '', line, column, text = ''] = record.split('\0', 4);
      if (line === undefined || !name.startsWith(commit)) continue;
      yield { path: name.slice(commit.length + 1), line: Number(line), column: Number(column), text };
    }
  }
}

function pathspecs({ under, extensions }: GrepQuery): string[] {
  if (!extensions) return under ? [`:(top,literal)${under}`] : [];
  const folder = under ? `${under.replace(/[*?[\\]/g, '\\$&')}/` : '';
  return extensions.map((extension) => `:(top)${folder}*.${extension}`);
}

/** Searches in another process that is ended at the time limit, so no pattern can hang us. */
export async function grepCommit(
  gitDirectory: string,
  commit: string,
  query: GrepQuery,
  signal?: AbortSignal,
): Promise<GrepResult> {
  const args = [
    'grep',
    '-z',
    '-n',
    '--column',
    '-I',
    query.isRegex ? '--perl-regexp' : '--fixed-strings',
    ...(query.ignoreCase ? ['-i'] : []),
    ...(query.wholeWord ? ['-w'] : []),
    '-f',
    '-',
    commit,
    '--',
    ...pathspecs(query),
  ];
  const deadline = AbortSignal.timeout(query.timeLimitMs ?? DEFAULT_TIME_LIMIT_MS);
  const chunks = streamGit(gitDirectory, args, {
    input: `${query.pattern}\n`,
    allowedExitCodes: [1],
    signal: signal ? AbortSignal.any([signal, deadline]) : deadline,
  });
  const matches: GrepMatch[] = [];
  let currentPath = '';
  let allowedInFile = 0;
  try {
    for await (const match of parseMatches(chunks, commit)) {
      if (match.path !== currentPath) {
        currentPath = match.path;
        allowedInFile = query.accept?.(match.path) === false ? 0 : (query.maxMatchesPerFile ?? Infinity);
      }
      if (allowedInFile-- <= 0) {
        const last = matches.at(-1);
        if (last?.path === match.path) last.more = (last.more ?? 0) + 1;
        continue;
      }
      if (matches.length >= (query.maxMatches ?? DEFAULT_MAX_MATCHES))
        return { matches, cutShortBy: 'match-limit' };
      matches.push({
        path: match.path,
        line: match.line,
        text: aroundMatch(match.text.trimEnd(), match.column),
      });
    }
  } catch (error) {
    if (!deadline.aborted || signal?.aborted) throw error;
    return { matches, cutShortBy: 'time-limit' };
  }
  return { matches };
}
