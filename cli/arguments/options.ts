/** Options and parsers that several commands share. */
import { InvalidArgumentError } from 'commander';

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('It must be a whole number, 1 or more.');
  return Number(text);
}

/** An ISO date or time, as milliseconds. Other spellings are refused: 01/02/2027 has two meanings. */
export function isoTime(text: string): number {
  const timeMs = /^\d{4}-\d\d-\d\d([T ]|$)/.test(text) ? Date.parse(text) : NaN;
  if (Number.isNaN(timeMs)) throw new InvalidArgumentError('Write it as 2027-01-31 or 2027-01-31T09:00:00Z.');
  return timeMs;
}

export function matching(pattern: RegExp, advice: string) {
  return (text: string) => {
    if (!pattern.test(text)) throw new InvalidArgumentError(advice);
    return text;
  };
}

export const JSON_OUTPUT = ['--json', 'print one JSON value'] as const;
