import { ownWords } from './markdown.ts';

export const COMMAND_NAMES = ['triage', 'review', 'duplicates', 'explain', 'reopen', 'ignore'] as const;
export type Command = (typeof COMMAND_NAMES)[number] | 'ignore off' | 'unknown';

const COMMAND_LINE = /^ ?\/repokeeper(?:[ \t]+(ignore off\b|\S*)|$)/i;

/** The commands in a comment, each once. A command starts a line of the sender's own words. */
export function parseCommands(body: string): Command[] {
  if (!/\/repokeeper/i.test(body)) return [];
  const commands = new Set<Command>();
  for (const line of ownWords(body).split('\n')) {
    const match = COMMAND_LINE.exec(line);
    if (!match) continue;
    const word = match[1]?.toLowerCase().replace(/[.,!]$/, '');
    commands.add([...COMMAND_NAMES, 'ignore off' as const].find((name) => name === word) ?? 'unknown');
  }
  return [...commands];
}
