import type { DiffLine } from '../../../code/diff.ts';
import { extensionOf } from '../../../code/file-kinds.ts';
import { withSyntaxTree } from '../../../code/syntax.ts';
import { markdownLines } from '../../../text/markdown.ts';
import { isFixture, joinLines, type ChangedFile } from '../change-set.ts';
import { ruleFinding, type Finding } from '../finding.ts';

// A line of equals signs alone also underlines a heading, so it does not count. Bars mark the base in a diff3 merge.
const MARKER = /^(<{7}|>{7})( |$)|^\|{7,200} [^\s|][^|]*$/;
/** `conflict-marker-size` makes them longer. Only a labelled pair of one length is told from a banner. */
const LONG_MARKER = /^(<{8,200}|>{8,200}) [^\s<>][^<>]*$/;
const OPENS_LONG_STRING = /"""|'''|(?<!<)<<[-~]? ?['"\\]?[A-Z]/;
const MAX_MARKERS = 200;
const QUOTES_DIFFS = /^(diff|patch|rej|orig)$/;

/** The markers that stand outside strings and comments. Undefined for a language that we cannot parse. */
function inCode(file: ChangedFile, markers: DiffLine[]): Promise<DiffLine[] | undefined> {
  return withSyntaxTree(file.path, joinLines(file.lines ?? []), (root) =>
    markers.filter(({ newLine: line }) => {
      const node = root.descendantForPosition({ row: line - 1, column: 0 }, { row: line - 1, column: 1 });
      return root.hasError && !/string|comment|heredoc|nowdoc|template|text_block/.test(node?.type ?? '');
    }),
  );
}

export async function findConflictMarkers(file: ChangedFile): Promise<Finding[]> {
  const long = new Set(file.added.flatMap(({ text }) => LONG_MARKER.exec(text)?.[1] ?? []));
  const isPaired = (run = '') => ['<', '>'].every((sign) => long.has(sign.repeat(run.length)));
  let markers = file.added
    .filter(({ text }) => MARKER.test(text) || isPaired(LONG_MARKER.exec(text)?.[1]))
    .slice(0, MAX_MARKERS);
  if (markers.length === 0 || isFixture(file.path) || QUOTES_DIFFS.test(extensionOf(file.path))) return [];
  const parsed = file.lines && (await inCode(file, markers));
  const prose = file.kind === 'docs' ? markdownLines(joinLines(file.lines ?? [])) : [];
  markers = parsed ?? markers.filter(({ newLine }) => prose[newLine - 1]?.kind !== 'code');
  const [first] = markers;
  if (!first) return [];

  const isWhole = ['<', '>'].every((sign) => markers.some(({ text }) => text.startsWith(sign)));
  // Without a parser, a test, a manual with no fences, or a long string may be quoting a conflict.
  const mayQuote =
    file.kind === 'test' ||
    (file.kind === 'docs' && /^(adoc|asciidoc|html|txt|org)$/.test(extensionOf(file.path))) ||
    (file.kind === 'source' &&
      file.lines?.slice(0, first.newLine).some((text) => OPENS_LONG_STRING.test(text)));
  const blocks = parsed !== undefined || (isWhole && !mayQuote);
  return [
    ruleFinding({
      rule: 'conflict-markers',
      severity: blocks ? 'critical' : 'warning',
      file: file.path,
      line: first.newLine,
      message: `${blocks ? 'This is' : 'This looks like'} a merge conflict marker. Resolve the conflict and remove every marker from the file.`,
      blocks,
    }),
  ];
}
