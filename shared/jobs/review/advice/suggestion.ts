import { splitLines } from '../../../code/excerpts.ts';
import { extensionOf } from '../../../code/file-kinds.ts';
import { parsesCleanly } from '../../../code/symbols.ts';
import { parseJson } from '../../../core/validate.ts';
import { SECRET_MASK } from '../../../text/secrets.ts';
import { yaml } from '../../../core/yaml.ts';
import { joinLines } from '../change-set.ts';
import type { Candidate } from './filter.ts';
import { MAX_LINE_CHARACTERS, type FileView } from './file-view.ts';

const MAX_ECHOED_LINES = 5;

function isSameCode(first: string[], second: string[]): boolean {
  return (
    first.length === second.length && first.every((text, index) => text.trim() === second[index]?.trim())
  );
}

/** How many lines at the start of `proposed` only repeat the end of `neighbours`, and would stand there twice. */
function echoedCount(proposed: string[], neighbours: string[], replaced: string[]): number {
  for (let count = Math.min(MAX_ECHOED_LINES, proposed.length - 1); count > 0; count--) {
    const start = proposed.slice(0, count);
    // A line of brackets is rightly the same as its neighbour. The parser judges those.
    const isEcho = /\w/.test(start.join('')) && isSameCode(start, neighbours.slice(-count));
    if (isEcho && !isSameCode(start, replaced.slice(0, count))) return count;
  }
  return 0;
}

function bracketBalance(lines: string[]): string {
  const text = lines.join('');
  return ['()', '[]', '{}']
    .map(([open = '', close = '']) => text.split(open).length - text.split(close).length)
    .join();
}

async function parses(path: string, text: string): Promise<boolean | undefined> {
  if (/^ya?ml$/.test(extensionOf(path)))
    return yaml()
      .parseAllDocuments(text)
      .every(({ errors }) => errors.length === 0);
  return extensionOf(path) === 'json' ? parseJson(text) !== undefined : parsesCleanly(path, text);
}

const indentOf = (lines: string[]) => /^\s*/.exec(lines.find((text) => text.trim()) ?? '')?.[0];

/** Mends a suggestion where that is safe, and otherwise turns it into plain advice. */
export async function checkSuggestion(
  finding: Candidate,
  { file, lines: masked }: FileView,
): Promise<Candidate> {
  const { line, startLine = line, suggestion } = finding;
  if (!suggestion || !finding.isCommittable) return finding;
  const lines = file.lines ?? [];
  const [above, replaced, below] = [
    lines.slice(0, startLine - 1),
    lines.slice(startLine - 1, line),
    lines.slice(line),
  ];

  let proposed = splitLines(/^```[\w-]*\n([^]*)\n```\s*$/.exec(suggestion)?.[1] ?? suggestion);
  proposed = proposed.slice(echoedCount(proposed, above, replaced));
  proposed = proposed.slice(
    0,
    proposed.length - echoedCount(proposed.toReversed(), below.toReversed(), replaced.toReversed()),
  );
  if (proposed.join('\n') === replaced.join('\n'))
    return { ...finding, suggestion: undefined, isCommittable: false };

  const touchesSecret = [...proposed, ...masked.slice(startLine - 1, line)].some((text) =>
    text.includes(SECRET_MASK),
  );
  // Python's grammar forgives indentation that Python does not, and in YAML a shifted key is another key.
  const shiftsBlock =
    /^(py|ya?ml)$/.test(extensionOf(file.path)) && indentOf(proposed) !== indentOf(replaced);
  const isProse = file.kind === 'docs';
  const isCommittable =
    !touchesSecret &&
    // The model saw only the start of a longer line.
    replaced.every((text) => text.length <= MAX_LINE_CHARACTERS) &&
    !shiftsBlock &&
    (isProse || bracketBalance(proposed) === bracketBalance(replaced)) &&
    (isProse || (await parses(file.path, joinLines([...above, ...proposed, ...below]))) === true);
  return { ...finding, suggestion: proposed.join('\n'), isCommittable };
}
