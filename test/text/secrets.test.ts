import { createHash, generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { findSecrets, likelySecrets, maskSecrets } from '../../shared/text/secrets.ts';

function random(length: number): string {
  const letters = createHash('shake256', { outputLength: length * 2 })
    .update(String(length))
    .digest('base64');
  return `7${letters.replace(/\W/g, '')}`.slice(0, length);
}

const hex = (length: number) => Buffer.from(random(length), 'base64').toString('hex').slice(0, length);
const jwt = ['eyJ' + random(30), 'eyJ' + random(60), random(43)].join('.');

test.each([
  ['GitHub token', `ghp_${random(36)}`],
  ['GitHub token', `ghs_123456_${jwt}`],
  ['GitHub token', `github_pat_${random(22)}_${random(59)}`],
  ['Google API key', `AIza${random(35)}`],
  ['Stripe key', `sk_live_${random(24)}`],
  ['AWS access key', `AKIA${random(17).slice(1).toUpperCase()}`],
  ['Slack token', `xoxb-1234567890-${random(24)}`],
  ['npm token', `npm_${random(36)}`],
  ['model API key', `sk-proj-${random(80)}`],
  ['JSON web token', jwt],
  ['credential for shopify', `shpat_${random(32)}`],
  ['credential for linear', `lin_api_${random(40)}`],
  ['credential for groq', `gsk_${random(52)}`],
  ['credential for docker', `dckr_pat_${random(27)}`],
  ['credential for hashicorp-vault', `hvs.${random(95)}`],
  ['Telegram bot token', `7105528391:AA${random(33)}`],
  ['Azure key', `${random(3)}8Q~${random(34)}`],
  ['access token', `dop_v1_${hex(64)}`],
  ['token', `newco_live_${random(40)}`],
  ['GitHub token in base64', btoa(`bot:ghp_${random(36)}`)],
])('masks a %s wherever it stands', (kind, secret) => {
  for (const [before, after] of [
    ['', ''],
    ['key "', '".'],
    ['log\\n', '\\n'],
    ['a\r\n', '\r\nb'],
  ]) {
    expect(maskSecrets(`${before}${secret}${after}`)).toBe(`${before}[masked]${after}`);
  }
  expect(likelySecrets(findSecrets(secret)).map(({ kind: found }) => found)).toEqual([kind]);
});

test.each([
  ['postgres://admin:', 'hunter@2', '@db.internal/app'],
  ['Authorization: Bearer ', random(32), ''],
  ['"authorization": "Basic ', btoa('user:hunter2'), '"'],
  ['DB_PASSWORD=', 'hunter2!', '\n'],
  ['password: "', 'Tr0ub4dor&3', '"'],
  ['AWS_SECRET_ACCESS_KEY=', random(40), ''],
  ['https://host/file?sig=', random(40), '&x=1'],
  ['password: ', `${random(9)}!#${random(3)}`, '\n'],
  ['AZURE_OPENAI_KEY=', hex(32), ''],
  ['Cookie: session=', random(26), ''],
  ['<password>', random(14), '</password>'],
  ["'client_secret' => '", random(24), "'"],
  ['curl -u admin:', random(14), ' https://host'],
  ['login --token ', hex(40), ''],
  ['**Password:** ', random(12), '\n'],
  ['**API key**: `', random(12), '`'],
  ['### Password\n\n', random(12), '\n\n### Version'],
  ['### Password\r\n\r\n```text\r\n', random(12), '\r\n```'],
  ['AWS Secret Access Key [None]: ', `${random(20)}/${random(19)}`, '\n'],
  ['Server=db;Pwd=', `${random(4)}(${random(5)}`, ';Database=app'],
  ['{"password":"', `${random(4)},${random(5)}`, '","user":"a"}'],
  ['key.pem:3: ', random(64), '\n'],
])('masks the value after %s', (before, secret, after) => {
  expect(maskSecrets(before + secret + after)).toBe(`${before}[masked]${after}`);
});

const LOWER = 'abcdefghijklmnopqrstuvwxyz';
const ALPHANUMERIC = `${LOWER}${LOWER.toUpperCase()}0123456789`;

/** 500 values, the same in every run. */
function drawn(length: number, alphabet: string): string[] {
  return Array.from({ length: 500 }, (_, seed) => {
    const bytes = createHash('shake256', { outputLength: length }).update(String(seed)).digest();
    return Array.from(bytes, (byte) => alphabet[byte % alphabet.length]).join('');
  });
}

function shareMasked(before: string, values: string[]): number {
  return values.filter((value) => maskSecrets(before + value) === `${before}[masked]`).length / values.length;
}

test.each([
  [8, ALPHANUMERIC],
  [20, LOWER],
  [16, `${ALPHANUMERIC}!@#$%^&*()-_=+,;<`],
])('masks nearly every password of %i characters from %s, and all of it', (length, alphabet) => {
  expect(shareMasked('password: ', drawn(length, alphabet))).toBeGreaterThan(0.95);
});

test.each([
  ['hvs.', 24, ALPHANUMERIC, ''],
  [`MT${random(24)}.G${random(5)}.`, 38, `${ALPHANUMERIC}_-`, ''],
  ['key-', 32, '0123456789abcdef', ''],
  ['', 32, '0123456789abcdef', '-us12'],
  ['SK', 32, '0123456789abcdef', ''],
  ['sq0atp-', 22, `${ALPHANUMERIC}_-`, ''],
  ['NRAK-', 27, ALPHANUMERIC.slice(26), ''],
  ['lsv2_pt_', 32, '0123456789abcdef', `_${hex(10)}`],
  ['oy2', 43, `${LOWER}234567`, ''],
  ['cio', 32, ALPHANUMERIC, ''],
])(
  'masks nearly every token of an unlisted issuer, and reports none: %#',
  (prefix, length, alphabet, suffix) => {
    const tokens = drawn(length, alphabet).map((value) => prefix + value + suffix);
    expect(shareMasked('login ', tokens)).toBeGreaterThan(0.93);
    expect(tokens.flatMap((token) => likelySecrets(findSecrets(token)))).toEqual([]);
  },
);

test('a wider mask leaves the bounds of a reported value alone', () => {
  const text = `connect(password=${random(12)})`;
  const values = likelySecrets(findSecrets(text)).map(({ start, end }) => text.slice(start, end));
  expect(values).toEqual([random(12)]);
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
  `STRIPE_KEY=pk_live_${random(40)}`,
  `MAPBOX_TOKEN=pk.eyJ${random(50)}.${random(22)}`,
  `NEXT_PUBLIC_ANALYTICS_TOKEN=${hex(32)}`,
  `posthog.init({ token: "phc_${random(43)}" })`,
  `SUPABASE_KEY=eyJ${random(30)}.${Buffer.from('{"iss":"supabase","role":"anon"}').toString('base64url')}.${random(43)}`,
  `const token = "0x${hex(40)}";`,
  `password: ENC[AES256_GCM,data:${random(20)},iv:${random(43)}=]`,
  `password: "$2b$12$${random(53)}"`,
  `password: AgB${random(400)}`,
  `password: "op://prod2/db4/x9k2f"`,
  `RECAPTCHA_SITE_KEY=6L${random(38)}`,
  `secret: projects/48151623/secrets/db/versions/3`,
  `GPG_KEY=${hex(40).toUpperCase()}`,
  ['https://hooks.slack.com/services', 'T000', 'B000', 'XXXX'].join('/'),
])('accuses no value that is safe to commit: %s', (line) => {
  expect(findSecrets(line).filter(({ confidence }) => confidence !== 'unlikely')).toEqual([]);
});

test.each([
  'login(password=self.password1, other_password=args[10])',
  'const token = parseBase64UrlToken(input);',
  'if (text.startsWith("-----BEGIN PRIVATE KEY-----")) run();\nconst end = "-----END PRIVATE KEY-----";',
  'postgres://user:${password}@localhost and http://localhost:3000/@vite/client',
  'class="task-list-item-checkbox-with-a-very-long-name-2"',
  'commit 0123456789abcdef0123456789abcdef01234567, Bearer authentication',
  'password: string; token: Promise<string>, secret: Optional[str] = None',
  'password = getPassword(); token: config.token, secret = cfg.DB.Pw',
  '{ access_token: idToken, password: hashedPassword, secret: jwt_cfg_str }',
  'password = os.environ["DB_PASSWORD"]\npassword: ${{ secrets.DB_PW }}\npassword: <your-password>',
  '### Password\n\n_No response_\n\n**Password:** incorrect',
  'ps.subscribeToChannelWithError(LLVMInitializeX86TargetMC, _ZN2v88internal4Heap6NewObjEPNS0_3FooE)',
  `${hex(40)}..${hex(64)} sha256-${hex(64)} 1.2.0-dev.${hex(40)} review-${hex(20)}`,
  `request-${[8, 4, 4, 4, 12].map(hex).join('-')}`,
  `"integrity": "sha512-${random(86)}==", h1:${random(43)}=`,
  `/tmp/${random(32)} C:\\Temp\\${random(32)} chunk-${random(24)}.js`,
])('leaves code alone: %s', (code) => {
  expect(maskSecrets(code)).toBe(code);
});

test.each([
  'eyJ-',
  '://a:',
  'sk-',
  'ghs_1_.',
  'token=',
  'bearer ',
  '-----BEGIN PRIVATE KEY-----',
  'A',
  'xoxb-',
  'cookie:a=',
  'hf_',
  'QUJD',
  'a--',
  'a1B.',
  'password [',
  '# token ',
  'pwd:a!',
])('finishes on 200 KB of %s', (piece) => {
  expect(maskSecrets(`${piece.repeat(2e5 / piece.length)}\nend`)).toMatch(/\nend$/);
});
