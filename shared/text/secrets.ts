/** The one secret scanner: for prompts, tool results, comments, logs, stored text and review's findings. */
import {
  hasLetterAndDigit,
  PRIVATE_KEY,
  SECRET_SHAPES,
  URL_PASSWORD,
  type Confidence,
} from './secret-shapes.ts';
import { findIssuedTokens, type Range } from './secretlint.ts';

export const SECRET_MASK = '[masked]';

export interface Secret extends Range {
  confidence: Confidence;
}

const SHORTEST_MATCH = '://:p@h'.length;
const RANKS: Confidence[] = ['unlikely', 'possible', 'certain'];
const PLACEHOLDER =
  /example|sample|dummy|fake|mock|test|your|change.?me|replace|placeholder|redacted|passw|secret(?![_-]\w)|\.\.\./i;
const TYPED_BY_HAND = /abcdef|123456|qwerty/i;
const WORD = /^([A-Z]?[a-z]{0,14}|[A-Z]{1,15})\d{0,4}$/;
// A megabyte of base64 holds some issuer's prefix by chance. A signed address shows its key's id to everyone.
const HARMLESS_BEFORE = /[A-Za-z\d+/]{15}[A-Za-z\d+]$|Amz-Credential=$/;
const REMOTE_HOST =
  /^@(?!127\.|0\.|host\.docker|[\w.-]{0,100}\b(example|test|invalid|local|localhost)\b)[\w-]{1,63}\.\w/;
/** Publishable keys, addresses on a blockchain, ciphertext, and references to a secret store. */
const PUBLIC_VALUE =
  /^(pk[_.]|phc_|pub[_\da-f]|public[_-]|sb_publishable_|(live|test)_[a-z\d]{27}$|6L[\w-]{38}$|0x[\da-f]{40}$|Ag[A-D][\w+/]{150}|AQIC|CiQA|ENC\[|Eby8vdM02xNO|\{cipher|encrypted:|vault:|op:|arn:|projects\/)/i;
/** The name says that the value ships to every browser, or is no secret in clear. */
const PUBLIC_NAME =
  /(public|publishable|anon|site_?key|search|VITE_|REACT_APP_|encrypted|hashed|cache|page_?token|gpg|idempotency)[\w-]{0,40}\W{1,8}$/i;
const BASE64 = /[A-Za-z\d+/]{40,}(?:\r?\n[ \t]{0,40}[A-Za-z\d+/]+(?==*\r?$)){0,400}={0,2}/gm;

function decode(base64: string): string {
  return Buffer.from(base64, 'base64').toString('latin1');
}

function isVaried(value: string): boolean {
  return new Set(value.slice(0, 500)).size >= Math.min(12, value.length * 0.6);
}

/** Lowers the confidence of a match that is a placeholder, or safe to publish by design. */
function judge({ kind, start, end, confidence }: Secret, text: string): Confidence {
  if (confidence === 'unlikely') return confidence;
  const value = text.slice(start, end);
  if (kind === PRIVATE_KEY) return value.length > 60 && isVaried(value) ? 'certain' : 'unlikely';
  const before = text.slice(Math.max(start - 64, 0), start);
  // Only the start is read: a long random value holds a short word by chance.
  if (PLACEHOLDER.test(value.slice(0, 60)) || /(.)\1{5}/.test(value) || !isVaried(value)) return 'unlikely';
  if (HARMLESS_BEFORE.test(before) || PUBLIC_VALUE.test(value)) return 'unlikely';
  if (confidence === 'certain') {
    // As in `xoxb-bot-token`. No issuer hands out words.
    if (value.split(/[^A-Za-z\d]+/).every((part) => WORD.test(part))) return 'unlikely';
    return TYPED_BY_HAND.test(value) ? 'possible' : 'certain';
  }
  if (TYPED_BY_HAND.test(value)) return 'unlikely';
  if (kind === URL_PASSWORD) {
    // In `host:1433;user=admin@corp.net`, what stands between the colon and the at sign is no password.
    if (!REMOTE_HOST.test(text.slice(end, end + 200)) || /[${}<>]|^\d{1,5}[;?#,]/.test(value))
      return 'unlikely';
    return value.length >= 10 && hasLetterAndDigit(value) ? 'certain' : 'possible';
  }
  const isAnonymousJwt = /"role": ?"anon"/.test(decode(value.split('.')[1] ?? ''));
  return isAnonymousJwt || PUBLIC_NAME.test(before) ? 'unlikely' : 'possible';
}

function findInClear(text: string): Secret[] {
  const found: Secret[] = [];
  for (const { kind, pattern, confidence, accepts } of SECRET_SHAPES) {
    for (const match of text.matchAll(pattern)) {
      const value = match[1] ?? match[0];
      const end = match.index + match[0].length;
      if (accepts?.(value) ?? true) found.push({ kind, start: end - value.length, end, confidence });
    }
  }
  for (const range of findIssuedTokens(text)) found.push({ ...range, confidence: 'certain' });
  return found.map((secret) => ({ ...secret, confidence: judge(secret, text) }));
}

/** Kubernetes, kubeconfig files and CI variables keep keys and tokens in base64. */
function findEncoded(text: string): Secret[] {
  return [...text.matchAll(BASE64)].flatMap(({ 0: encoded, index: start }): Secret[] => {
    if (/[^\s -~]/.test(decode(encoded.slice(0, 40)))) return [];
    const inner = findInClear(decode(encoded)).find(({ confidence }) => confidence === 'certain');
    return inner ? [{ ...inner, kind: `${inner.kind} in base64`, start, end: start + encoded.length }] : [];
  });
}

/** All that is to be masked. Matches may overlap. */
export function findSecrets(written: string): Secret[] {
  if (written.length < SHORTEST_MATCH) return [];
  // In a log or an address, an escape separates words as a space does.
  const text = written.replace(/\\n/g, '\r\n').replace(/%(3D|20)(?=\w{2,10}[_.-]|eyJ)/g, '   ');
  return [...findInClear(text), ...findEncoded(text)];
}

/** In order of position. Matches that overlap become one, named for the most confident. */
function merged(secrets: Secret[]): Secret[] {
  const found: Secret[] = [];
  for (const next of secrets.toSorted((a, b) => a.start - b.start)) {
    const last = found.at(-1);
    if (!last || next.start >= last.end) found.push({ ...next });
    else {
      const best = RANKS.indexOf(next.confidence) > RANKS.indexOf(last.confidence) ? next : last;
      Object.assign(last, { ...best, start: last.start, end: Math.max(last.end, next.end) });
    }
  }
  return found;
}

/** Those worth a report, in order. A wider match that only masks does not move their bounds. */
export function likelySecrets(secrets: Secret[]): Secret[] {
  return merged(secrets.filter(({ confidence }) => confidence !== 'unlikely'));
}

/** Replaces each credential with `[masked]`. Every line keeps its number. */
export function maskSecrets(text: string): string {
  return maskFound(text, findSecrets(text));
}

export function maskFound(text: string, secrets: Secret[]): string {
  let masked = '';
  let position = 0;
  for (const { kind, start, end } of merged(secrets)) {
    // A key spans lines, and the quotes or diff signs around them are not part of it.
    const parts = kind === PRIVATE_KEY ? /(?<!\\)[A-Za-z\d/][\w+/=-]{3,}/g : /\S.*/g;
    masked += text.slice(position, start) + text.slice(start, end).replace(parts, SECRET_MASK);
    position = end;
  }
  return masked + text.slice(position);
}
