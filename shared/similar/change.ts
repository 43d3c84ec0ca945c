import { fileKindOf, isMachineMade } from '../code/file-kinds.ts';
import { digest } from '../core/hash.ts';
import { maskSecrets } from '../text/secrets.ts';
import type { PatchedFile } from '../github/index-reads.ts';
import type { ChangedFile, ChangeSummary } from './entry.ts';

const MAX_FILES = 12;
const MAX_HUNKS = 8;
const MAX_PATH_CHARACTERS = 300;
const MAX_SAMPLE_CHARACTERS = 400;
const MAX_SAMPLE_LINE_CHARACTERS = 100;
const HUNK_HEADER = /^@@ -(\d+)(?:,(\d+))? .*/gm;
const sizeOf = ({ additions, deletions }: PatchedFile) => additions + deletions;

function toChangedFile({ filename, additions, deletions, patch }: PatchedFile): ChangedFile {
  const headers = [...(patch ?? '').matchAll(HUNK_HEADER)].slice(0, MAX_HUNKS);
  const hunks = headers.map(([, start, length = '1']): [number, number] => [Number(start), Number(length)]);
  return { path: filename.slice(-MAX_PATH_CHARACTERS), additions, deletions, hunks };
}

/** As `git patch-id`: the context counts and the line numbers do not. A file with no patch is known by its content. */
function digestOf(files: PatchedFile[]): string {
  const parts = files
    .toSorted((first, second) => (first.filename < second.filename ? -1 : 1))
    .map((file) => [
      file.filename,
      file.previous_filename,
      file.status,
      file.patch?.replace(HUNK_HEADER, '@@') ?? file.sha,
    ]);
  return digest(parts);
}

function sampleOf(files: PatchedFile[]): string {
  const patched = files.filter((file) => file.patch);
  const main = patched.find((file) => fileKindOf(file.filename) === 'source') ?? patched[0];
  if (!main?.patch) return '';
  const lines = maskSecrets(main.patch)
    .split('\n')
    .filter((line) => /^[+-]\s*\S/.test(line))
    .slice(0, 20)
    .map((line) => `${line[0]} ${line.slice(1).trim()}`.slice(0, MAX_SAMPLE_LINE_CHARACTERS));
  return [main.filename, ...lines].join('\n').slice(0, MAX_SAMPLE_CHARACTERS);
}

export function summariseChange(
  { files, isWhole }: { files: PatchedFile[]; isWhole: boolean },
  head: string | undefined,
): ChangeSummary {
  // Machine-made files are large, and alike whatever the change is about.
  // The path decides: the index is built from the API alone, with no checkout to read `.gitattributes` from.
  const written = files.filter(({ filename }) => !isMachineMade({ kind: fileKindOf(filename) }));
  const main = (written.length > 0 ? written : files)
    .toSorted((first, second) => sizeOf(second) - sizeOf(first))
    .slice(0, MAX_FILES);
  const isKnown = isWhole && files.length > 0 && files.every((file) => file.patch ?? file.sha);
  return {
    head,
    files: main.map(toChangedFile),
    fileCount: files.length,
    patchDigest: isKnown ? digestOf(files) : undefined,
    sample: sampleOf(main),
  };
}
