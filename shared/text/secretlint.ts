/** Runs secretlint's maintained rules. They are synchronous, and its engine is not, so they are called directly. */
import { createRequire } from 'node:module';

type Preset = typeof import('@secretlint/secretlint-rule-preset-recommend');
type Context = Parameters<Preset['rules'][number]['create']>[0];
type Source = Parameters<NonNullable<ReturnType<Preset['rules'][number]['create']>['file']>>[0];

export interface Range {
  kind: string;
  start: number;
  end: number;
}

// `filter-comments` would let a text switch the scan off, and `gcp` opens files on our disk. The others give a
// range that is not the secret's own, so `secret-shapes.ts` covers them.
const UNUSED_RULES = /filter-comments|gcp|aws|npm|basicauth|database-connection-string|privatekey/;

/** Every token has a long run with a capital or a digit, and is no hash or UUID. Other text loads nothing. */
function mayHoldToken(text: string): boolean {
  return (text.match(/[\w+/-]{24,}/g) ?? []).some((run) => /[A-Z\d]/.test(run) && /[^\da-f-]/.test(run));
}

let rules: Preset['rules'] | undefined;

export function findIssuedTokens(content: string): Range[] {
  if (!mayHoldToken(content)) return [];
  rules ??= (
    createRequire(import.meta.url)('@secretlint/secretlint-rule-preset-recommend') as Preset
  ).rules.filter(({ meta }) => !UNUSED_RULES.test(meta.id));
  const found: Range[] = [];
  for (const rule of rules) {
    const kind = `credential for ${rule.meta.id.replace('@secretlint/secretlint-rule-', '')}`;
    const context = {
      createTranslator: () => () => undefined,
      report: ({ range: [start, end] }: { range: [number, number] }) => found.push({ kind, start, end }),
    };
    void rule.create(context as unknown as Context, {}).file?.({ content } as Source);
  }
  return found;
}
