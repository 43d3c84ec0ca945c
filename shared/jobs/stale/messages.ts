import { safeLine } from '../../github/safe-markdown.ts';
import type { Item } from '../../core/subject.ts';
import type { Policy } from './exemptions.ts';

const MAX_OWED_CHARACTERS = 160;

/** Whatever the maintainers wrote, the warning states the closing date. */
export function warningText(
  item: Item,
  policy: Policy,
  closesOn: string | undefined,
  waitingFor?: string,
): string {
  const activity = item.isPullRequest ? 'a comment, a review reply or a push' : 'a comment';
  const opening = policy.warning.replaceAll('{days}', String(policy.warnAfterDays)).trim();
  // A text that places the date itself is complete, and may be in another language.
  if (closesOn && opening.includes('{date}')) return opening.replaceAll('{date}', closesOn);
  const owed =
    waitingFor && `It is waiting for ${safeLine(waitingFor, MAX_OWED_CHARACTERS).replace(/\.$/, '')}.`;
  const consequence = closesOn
    ? `It will be closed on **${closesOn}** (UTC) unless it gets ${activity} before then.`
    : `The mark comes off when it gets ${activity}.`;
  // With closing turned off, a text that names a closing date would be untrue.
  return [!opening.includes('{date}') && opening, owed, consequence].filter(Boolean).join(' ');
}
