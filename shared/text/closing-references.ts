import { ownWords } from './markdown.ts';

const CLOSING_REFERENCE =
  /(?<![\w/-])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?::[ \t]*|[ \t]+)(?:#|gh-|([\w-]{1,100}\/[\w.-]{1,100})#|https?:\/\/[\w.:-]{1,255}\/([\w-]{1,100}\/[\w.-]{1,100})\/issues\/)([1-9]\d{0,8})(?!\w)/gi;
/** A negation earlier in the keyword's own clause. */
const DENIED =
  /(?:\b(?:not(?! only)|cannot|never|neither|nor|no longer|without|(?:does|do|wo|ca|did)nt)|n['’]t)\b(?:(?!\b(?:and|but|so|which)\b)[\w *_'’]){0,30}$/i;

function references(text: string, repositoryFullName: string, counts: (before: string) => boolean): number[] {
  const words = ownWords(text);
  const numbers = new Set<number>();
  for (const { 1: shortName, 2: linkedName, 3: number, index } of words.matchAll(CLOSING_REFERENCE)) {
    const isHere =
      (shortName ?? linkedName ?? repositoryFullName).toLowerCase() === repositoryFullName.toLowerCase();
    if (isHere && counts(words.slice(Math.max(0, index - 50), index))) numbers.add(Number(number));
  }
  return [...numbers];
}

/**
 * The issues of this repository that GitHub closes for a text, in order of first mention. Each issue needs its
 * own keyword: "Fixes #1, #2" closes only the first.
 */
export function closingReferences(text: string, repositoryFullName: string): number[] {
  return references(text, repositoryFullName, () => true);
}

/** The issues that the author claims to fix. "This does not fix #7" closes #7 on GitHub, but is no such claim. */
export function claimedFixes(text: string, repositoryFullName: string): number[] {
  return references(text, repositoryFullName, (before) => !DENIED.test(before));
}
