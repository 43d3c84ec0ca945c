/** Keeps credentials out of all that a review sends or says, whether or not the change added them. */
import { findSecrets, likelySecrets, maskFound, SECRET_MASK } from '../../text/secrets.ts';

export type Redactor = ReturnType<typeof createRedactor>;

const MAX_REMEMBERED = 200;
const MIN_CHARACTERS = 8;

export function createRedactor(known: string[]) {
  const remembered = new Set<string>();
  function remember(values: string[]): void {
    for (const part of values.flatMap((value) => value.split('\n')))
      if (part.length >= MIN_CHARACTERS && remembered.size < MAX_REMEMBERED) remembered.add(part);
  }
  remember(known);

  /** Masks the remembered values, also where their shape alone would not give them away. */
  function redact(text: string): string {
    return [...remembered].reduce((masked, part) => masked.replaceAll(part, SECRET_MASK), text);
  }

  /** Masks the credentials in a whole text, and remembers them. Every line keeps its number. */
  function mask(text: string): string {
    const secrets = findSecrets(text);
    remember(likelySecrets(secrets).map(({ start, end }) => text.slice(start, end)));
    return redact(maskFound(text, secrets));
  }
  return { mask, redact };
}
