import { expect, test } from 'vitest';
import { parseConfig } from '../support/config.ts';
import { MAX_CONFIG_BYTES } from '../../shared/config/parse.ts';
import { DEFAULT_CONFIG } from '../../shared/config/schema.ts';
import { readSettings } from '../../shared/config/settings.ts';

test.each(['', '# Nothing yet.\n', '---\n', 'triage:\nlabels:\n  stale:\n'])(
  '%j gives the defaults',
  (text) => {
    expect(parseConfig(text)).toEqual(DEFAULT_CONFIG);
  },
);

test('a BOM and CRLF change nothing', () => {
  const text = 'mode: shadow\nignore:\n  authors:\n    - reporter\n';
  expect(parseConfig(`\uFEFF${text.replaceAll('\n', '\r\n')}`)).toEqual(parseConfig(text));
  expect(parseConfig(text).ignore.authors).toEqual(['reporter']);
});

test.each(['\u00A0', '\u202F'])('the no-break space %j of a pasted file counts as a space', (space) => {
  const text =
    'mode: shadow # For now.\nignore:\n  authors:\n    - reporter \n  labels: [wontfix, on hold]\n';
  expect(parseConfig(text.replaceAll(' ', space))).toEqual(parseConfig(text));
});

test.each([
  ['mode: live\nignroe:\n  authors: [a]', ':2: Unknown key "ignroe". Did you mean "ignore"?'],
  ['ignore_authors: [a]', ':1: Unknown key "ignore_authors". Did you mean "ignore.authors"?'],
  [
    'triage:\n  enabled: true\n  ignore:\n    authors: [a]',
    ':3: Unknown key "triage.ignore". Did you mean "ignore"?',
  ],
  [
    'labels:\n  needs-info: question',
    ':2: Unknown key "labels.needs-info". Did you mean "labels.needsInfo"?',
  ],
  ['mode: shadw', 'Did you mean "shadow"?'],
  ['triage:\n  enabled: no', ':2: "triage.enabled" must be boolean, not "no". Did you mean "false"?'],
  ['ignore:\n  authors: reporter', ':2: "ignore.authors" must be a list'],
  ['ignore: [reporter]', ':1: "ignore" must be a set of keys'],
  ['mode: live\nmode: shadow', ':2: Map keys must be unique'],
  ['mode: live\ntriage:\n\tenabled: true', ':3: Tabs'],
  ['stale:\n  maxActions: -1', ':2: "stale.maxActions" must be at least 1, not -1.'],
  ['stale:\n  maxActions: 2.5', ':2: "stale.maxActions" must be a whole number, not 2.5.'],
  ['review:\n  ignorePaths:\n    - *.sql', ':3: Put *.sql in quotes.'],
  ['review:\n  maxFiles: "20"', 'Remove the quotes.'],
  ['stale:\n  exempt:\n    milestones: [2.0]', 'Put it in quotes.'],
  ['ignore:\n  authors: &loop [*loop]', ':2: "ignore.authors.0" must be string'],
  ['__proto__: { mode: shadow }', 'Unknown key "__proto__"'],
  ['just words', ':1: The file must be a set of keys'],
  ['chatUrl: https://chat.example', "operator's setting"],
  ['review:\n  webhook: https://chat.example', "operator's setting"],
  ['budget:\n  daily: 1000', "operator's setting"],
  [`# ${'x'.repeat(MAX_CONFIG_BYTES)}`, 'larger than the limit'],
])('bad file %# is refused with its line and cause', (text, message) => {
  expect(() => parseConfig(text)).toThrow(message);
});

test('an alias repeats a list', () => {
  const { stale } = parseConfig('ignore: { labels: &kept [pinned] }\nstale: { exempt: { labels: *kept } }');
  expect(stale.exempt.labels).toEqual(['pinned']);
});

test('aliases cannot blow a small file up', () => {
  const levels = Array.from(
    { length: 12 },
    (_, level) => `k${level + 1}: &a${level + 1} [${`*a${level},`.repeat(9)}]`,
  );
  expect(() => parseConfig(['k0: &a0 [x]', ...levels].join('\n'))).toThrow(/alias/i);
});

test.each([
  [{}, 'https://api.github.com', 'https://github.com'],
  [{ GITHUB_API_URL: 'https://git.example/api/v3/' }, 'https://git.example/api/v3', 'https://git.example'],
  [{ GITHUB_SERVER_URL: 'https://git.example' }, 'https://git.example/api/v3', 'https://git.example'],
  [{ GITHUB_SERVER_URL: 'https://acme.ghe.com' }, 'https://api.acme.ghe.com', 'https://acme.ghe.com'],
])("one of GitHub's addresses gives the other: %o", (env, apiUrl, serverUrl) => {
  expect(readSettings(env)).toMatchObject({ apiUrl, serverUrl });
});

test('a wrong setting is named, and its value is not', () => {
  expect(() => readSettings({ REPOKEEPER_CHAT_URL: 'chat.example/private' })).toThrow(
    /^Environment: REPOKEEPER_CHAT_URL: must be an http or https address\.$/,
  );
  expect(() => readSettings({ GITHUB_APP_ID: '1', GITHUB_PRIVATE_KEY: 'app.pem' })).toThrow('not its path');
  expect(() => readSettings({ REPOKEEPER_EVENT_URL: 'https://agent.example' })).toThrow(
    'REPOKEEPER_EVENT_SECRET',
  );
});
