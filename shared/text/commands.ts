/** The commands that a comment can give. `help` and the manual's table are made from `COMMANDS`. */
import { ownWords } from './markdown.ts';

/** Who may give a command. Each also admits everyone with write access. */
export const SENDERS = {
  author: "the item's author, or the triage role",
  triage: 'the triage role',
  write: 'write access',
};

interface CommandInfo {
  needs: keyof typeof SENDERS | 'anyone';
  does: string;
  /** What follows the name. */
  takes?: string;
}

export const COMMANDS = {
  ask: { needs: 'author', takes: 'QUESTION', does: 'Answers from the docs and the code, with sources' },
  review: { needs: 'author', does: 'Reviews the pull request again' },
  triage: { needs: 'triage', does: 'Triages the issue again, also one that waits for a person' },
  plan: { needs: 'triage', does: 'Writes a spec for a feature request' },
  duplicates: { needs: 'triage', does: 'Looks for duplicates again' },
  explain: { needs: 'triage', does: 'Posts what was decided and why' },
  reopen: {
    needs: 'author',
    does: 'Reopens what Repokeeper closed. Any reply from the author does the same.',
  },
  ignore: { needs: 'triage', does: 'Lifts any mark for closing, and leaves the item alone' },
  'ignore off': { needs: 'triage', does: 'Takes the item up again' },
  remember: { needs: 'write', takes: '[for GLOBS:] RULE', does: 'Keeps a rule for later triage and reviews' },
  forget: { needs: 'write', takes: 'ID', does: 'Drops a rule, or a rejected finding' },
  rules: { needs: 'triage', does: 'Lists what is remembered, and prints it as configuration' },
  help: { needs: 'anyone', does: 'Lists these commands' },
} satisfies Record<string, CommandInfo>;

export const COMMAND_NAMES = Object.keys(COMMANDS) as (keyof typeof COMMANDS)[];
export type Command = keyof typeof COMMANDS | 'unknown';

export interface WrittenCommand {
  command: Command;
  /** The rest of its paragraph, as it was typed. */
  text: string;
}

const COMMAND_START = /^ ?\/repokeeper(?:[^\S\n]+(ignore off\b|\S*)|$)/gim;

/** A command starts a line of the sender's own words. */
export function readCommands(body: string): WrittenCommand[] {
  if (!/\/repokeeper/i.test(body)) return [];
  const words = ownWords(body, { keepsInlineCode: true });
  const matches = [...words.matchAll(COMMAND_START)];
  return matches.map((match, index) => {
    const word = match[1]?.toLowerCase().replace(/[.,:!?]$/, '') || 'help';
    const rest = words.slice(match.index + match[0].length, matches[index + 1]?.index);
    return {
      command: COMMAND_NAMES.find((name) => name === word) ?? 'unknown',
      text: (rest.split('\n\n')[0] ?? '').trim(),
    };
  });
}

/** The commands in a comment, each once. */
export function parseCommands(body: string): Command[] {
  return [...new Set(readCommands(body).map(({ command }) => command))];
}

/** What the sender wrote beside the commands. */
export function withoutCommandNames(body: string): string {
  return body.replace(COMMAND_START, '').trim();
}

/** As Markdown. */
export function commandTable(): string {
  const rows = Object.entries<CommandInfo>(COMMANDS).map(([name, { needs, does, takes }]) => {
    const usage = ['/repokeeper', name, takes].filter(Boolean).join(' ');
    return `| \`${usage}\` | ${does} | ${needs === 'anyone' ? needs : SENDERS[needs]} |`;
  });
  return ['| Command | What it does | Who may give it |', '|---|---|---|', ...rows].join('\n');
}
