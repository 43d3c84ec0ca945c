import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from './core/time.ts';
import { maskSecrets } from './text/secrets.ts';
import { cleanText } from './text/visible.ts';

export function formatCount(count: number): string {
  // The first use of a locale loads its data, which takes a short command a tenth of its time.
  return Number.isInteger(count) && count < 1000 ? String(count) : count.toLocaleString('en-US');
}

/** A single decision often costs less than a cent. */
export function formatDollars(dollars: number): string {
  return `$${dollars.toFixed(dollars > 0 && dollars < 0.01 ? 4 : 2)}`;
}

export function formatDuration(durationMs: number): string {
  if (durationMs < SECOND_MS) return `${Math.max(0, Math.round(durationMs))} ms`;
  if (durationMs < 10 * SECOND_MS) return `${(durationMs / SECOND_MS).toFixed(1)} s`;
  if (durationMs < 2 * MINUTE_MS) return `${Math.round(durationMs / SECOND_MS)} s`;
  if (durationMs < 2 * HOUR_MS) return `${Math.round(durationMs / MINUTE_MS)} min`;
  if (durationMs < 2 * DAY_MS) return `${Math.round(durationMs / HOUR_MS)} h`;
  return `${Math.round(durationMs / DAY_MS)} days`;
}

/** In UTC, as `2027-01-31 09:00`. */
export function formatTime(timeMs: number): string {
  return new Date(timeMs).toISOString().slice(0, 16).replace('T', ' ');
}

export function formatItem({ repository, number }: { repository: string; number: number }): string {
  return number > 0 ? `${repository}#${number}` : repository;
}

/** Keeps a stranger's text from posing as further lines of ours. */
export function oneLine(text: string, maxCharacters = Infinity): string {
  const line = cleanText(text.replace(/\s+/g, ' ')).trim();
  return line.length > maxCharacters ? `${line.slice(0, maxCharacters - 1).replace(/\p{Cs}$/u, '')}…` : line;
}

/** Slack reads `<…>` as a link or a mention, and other chats act on a bare `@channel`. */
export function forChat(text: string): string {
  const escaped = maskSecrets(text).replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return escaped.replace(/\s+/g, ' ').replaceAll('@', '@\u2060');
}
