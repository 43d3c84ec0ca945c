import { stripVTControlCharacters } from 'node:util';
import { maskSecrets } from './secrets.ts';

/** Controls, broken surrogates, and the characters that reorder text or carry hidden text. */
export const INVISIBLE = /[^\P{Cc}\n\t]|[\p{Cs}\u202A-\u202E\u2066-\u2069\uFEFF\u{E0000}-\u{E007F}]/gu;

/** Untrusted text, fit to be stored or shown. Invisible characters go first, as one could split a credential. */
export function cleanText(text: string): string {
  return maskSecrets(stripVTControlCharacters(text).replace(INVISIBLE, ''));
}
