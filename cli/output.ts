import { stripVTControlCharacters } from 'node:util';
import { maskSecrets } from '../shared/text/secrets.ts';
import { INVISIBLE } from '../shared/text/visible.ts';
import type { Output, Terminal } from './terminal.ts';

/** Prints lines that may hold untrusted text, which must not steer the terminal or a CI runner. */
export function print(output: Output, ...lines: string[]): void {
  const text = stripVTControlCharacters(lines.join('\n'))
    .replace(INVISIBLE, '')
    // GitHub Actions runs a line that starts with `::`, or holds `##[`, as a command.
    .replace(/^([^\S\n]*):(?=:)/gm, '$1: ')
    .replaceAll('##[', '## [');
  output.write(`${text}\n`);
}

/** Says on stderr why a command is waiting. */
export const notifierFor = (terminal: Terminal) => (line: string) => print(terminal.stderr, line);

function escapeUnits(text: string): string {
  return text.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** What could steer a terminal is escaped, so a program still reads it. Titles that 0.1.0 stored are not masked yet. */
export function printJson({ stdout }: Terminal, value: unknown): void {
  const json = JSON.stringify(
    value,
    (key, one: unknown) => (key === 'title' && typeof one === 'string' ? maskSecrets(one) : one),
    2,
  );
  stdout.write(`${json.replace(INVISIBLE, escapeUnits).replaceAll('##[', '#\\u0023[')}\n`);
}

/** Left-aligned columns, two spaces apart. */
export function table(rows: string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  }
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

const BAR_WIDTH = 24;

/** Draws a bar in place on a terminal, and prints a line for each tenth elsewhere. Returns its `advance`. */
export function progressBar({ stderr }: Terminal, title: string, total: number): () => void {
  let done = 0;
  return () => {
    done++;
    const filled = Math.min(BAR_WIDTH, Math.round((done / total) * BAR_WIDTH));
    const line = `${title} [${'#'.repeat(filled).padEnd(BAR_WIDTH, '-')}] ${done}/${total}`;
    if (stderr.isTTY) stderr.write(`\r${line}${done === total ? '\n' : ''}`);
    else if (Math.floor((done * 10) / total) > Math.floor(((done - 1) * 10) / total)) print(stderr, line);
  };
}
