import { createHash, generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { findSecrets, maskSecrets } from '../../shared/text/secrets.ts';

function random(length: number): string {
  const letters = createHash('shake256', { outputLength: length * 2 })
    .update(String(length))
    .digest('base64');
  return `7${letters.replace(/\W/g, '')}`.slice(0, length);
}

const jwt = ['eyJ' + random(30), 'eyJ' + random(60), random(43)].join('.');

test.each([
  ['GitHub token', `ghp_${random(36)}`],
  ['GitHub token', `ghs_123456_${jwt}`],
  ['GitHub token', `github_pat_${random(22)}_${random(59)}`],
  ['Google API key', `AIza${random(35)}`],
  ['Stripe key', `sk_live_${random(24)}`],
  ['AWS access key', `AKIA${random(16).toUpperCase()}`],
  ['Slack token', `xoxb-1234567890-${random(24)}`],
  ['npm token', `npm_${random(36)}`],
  ['model API key', `sk-proj-${random(80)}`],
  ['JSON web token', jwt],
])('masks a %s wherever it stands', (kind, secret) => {
  for (const [before, after] of [
    ['', ''],
    ['key "', '".'],
    ['log\\n', '\\n'],
    ['a\r\n', '\r\nb'],
  ]) {
    expect(maskSecrets(`${before}${secret}${after}`)).toBe(`${before}[masked]${after}`);
  }
  expect(findSecrets(secret).map(({ kind: found }) => found)).toEqual([kind]);
});

test.each([
  ['postgres://admin:', 'hunter@2', '@db.internal/app'],
  ['Authorization: Bearer ', random(32), ''],
  ['"authorization": "Basic ', btoa('user:hunter2'), '"'],
  ['DB_PASSWORD=', 'hunter2!', '\n'],
  ['password: "', 'Tr0ub4dor&3', '"'],
  ['AWS_SECRET_ACCESS_KEY=', random(40), ''],
  ['https://host/file?sig=', random(40), '&x=1'],
])('masks the value after %s', (before, secret, after) => {
  expect(maskSecrets(before + secret + after)).toBe(`${before}[masked]${after}`);
});

test('masks a private key as a file, in a diff, in JSON or cut short, and keeps line numbers', () => {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-521' });
  const pem = String(privateKey.export({ type: 'pkcs8', format: 'pem' }));
  const forms = [pem, pem.replace(/^/gm, '+'), JSON.stringify(pem), pem.split('\n').slice(0, 3).join('\n')];
  for (const form of forms) {
    const masked = maskSecrets(`before\n${form}\nafter`);
    expect(masked.split('\n')).toHaveLength(form.split('\n').length + 2);
    expect(masked).toMatch(/^before\n.*BEGIN[^]*\nafter$/);
    for (const line of pem.split('\n').slice(1, -2)) expect(masked).not.toContain(line.slice(2, 12));
  }
});

test.each([
  'login(password=self.password1, other_password=args[10])',
  'const token = parseBase64UrlToken(input);',
  'if (text.startsWith("-----BEGIN PRIVATE KEY-----")) run();\nconst end = "-----END PRIVATE KEY-----";',
  'postgres://user:${password}@localhost and http://localhost:3000/@vite/client',
  'class="task-list-item-checkbox-with-a-very-long-name-2"',
  'commit 0123456789abcdef0123456789abcdef01234567, Bearer authentication',
])('leaves code alone: %s', (code) => {
  expect(maskSecrets(code)).toBe(code);
});

test.each(['eyJ-', '://a:', 'sk-', 'ghs_1_.', 'token=', 'bearer ', '-----BEGIN PRIVATE KEY-----', 'A'])(
  'finishes on a megabyte of %s',
  (piece) => {
    expect(maskSecrets(`${piece.repeat(1e6 / piece.length)}\nend`)).toMatch(/\nend$/);
  },
);
