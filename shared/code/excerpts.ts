const MAX_LINE_CHARACTERS = 300;

/** Lines as git and tree-sitter count them. */
export function splitLines(text: string): string[] {
  const lines = text.split(/\r?\n/);
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}

/** The start of a long line, and how much of it is left out. */
export function shortenLine(line: string, length: number): string {
  return line.length > length ? `${cut(line, length)}… [${line.length - length} more characters]` : line;
}

/** Lines `first` to `last`, counted from 1, each behind its number. */
export function numberedLines(
  lines: readonly string[],
  first: number,
  last: number,
  width = MAX_LINE_CHARACTERS,
): string[] {
  return lines
    .slice(first - 1, last)
    .map((line, offset) => `${first + offset}: ${shortenLine(line, width)}`.trimEnd());
}

/** Never ends between the halves of a surrogate pair. */
export function cut(text: string, length: number): string {
  return text.slice(0, Math.max(0, length)).replace(/[\uD800-\uDBFF]$/, '');
}

/** A very long line in pieces, broken at spaces where it has them. A log may have no line breaks at all. */
export function splitLongLine(line: string, length: number): string[] {
  const pieces: string[] = [];
  let start = 0;
  while (line.length - start > length) {
    const piece = cut(line.slice(start, start + length), length);
    const end = piece.lastIndexOf(' ') > length / 2 ? piece.lastIndexOf(' ') : piece.length;
    pieces.push(piece.slice(0, end));
    start += end;
  }
  return [...pieces, line.slice(start)];
}
