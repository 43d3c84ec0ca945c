import { safeLine } from '../github/safe-markdown.ts';
import type { ItemKind } from './entry.ts';
import type { Match, Relation } from './matches.ts';
import type { DuplicateNotice } from './notices.ts';

const MAX_TITLE_CHARACTERS = 200;
const MAX_REASON_CHARACTERS = 400;

const HEADINGS: Record<ItemKind, Partial<Record<Relation, string>>> = {
  pulls: { duplicate: 'This pull request may repeat work that is already open:' },
  issues: {
    duplicate: 'This may already have been reported:',
    regression: 'This is a possible regression. The same problem was closed as fixed:',
    refiled: 'The same problem was reported before, and closed without a fix:',
  },
};

function line({ number, title, url, reason, engine }: Match): string {
  // Our own sentences are safe, and their issue numbers should stay links.
  const why = engine === 'model' ? safeLine(reason, MAX_REASON_CHARACTERS) : reason;
  return `- [${safeLine(title, MAX_TITLE_CHARACTERS)}](${url}) (#${number})${why ? `: ${why}` : ''}`;
}

function ending(kind: ItemKind, matches: Match[], closing: DuplicateNotice['closing']): string {
  if (closing) {
    return `This issue will be closed as a duplicate of #${closing.original} on ${closing.day}. To keep it open, reply here or give this comment a 👎.`;
  }
  if (!matches.some(({ relation }) => relation === 'duplicate')) return 'This issue stays open.';
  return kind === 'pulls'
    ? 'This pull request stays open. If it does something different, a line saying so will help the reviewers.'
    : 'This issue stays open. If it is something different, a line saying so will help the maintainers.';
}

export function noticeText(kind: ItemKind, matches: Match[], closing: DuplicateNotice['closing']): string {
  const note = matches.some(({ engine }) => engine === 'model')
    ? '_A model wrote this, and it may be wrong._'
    : '_An automated check wrote this, with no model, and it may be wrong._';
  const groups = Object.entries(HEADINGS[kind]).flatMap(([relation, heading]) => {
    const lines = matches.filter((match) => match.relation === relation).map(line);
    return lines.length > 0 ? [heading, lines.join('\n')] : [];
  });
  return [note, ...groups, ending(kind, matches, closing)].join('\n\n');
}

export function closedText(original: number): string {
  return `Closing this as a duplicate of #${original}, where the discussion goes on. If it is a different problem, reply here and it will be reopened.`;
}
