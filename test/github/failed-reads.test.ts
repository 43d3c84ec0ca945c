import { describe, expect, test } from 'vitest';
import { readConfig } from '../../shared/github/config.ts';
import { readConversation } from '../../shared/github/conversation.ts';
import { withWholeAnswers } from '../../shared/github/whole-answers.ts';
import { startTriage } from '../jobs/triage/setup.ts';
import { startApp } from '../support/app.ts';
import { runCli } from '../support/cli.ts';
import { createGitRepository } from '../support/git-repository.ts';
import { BUG_REPORT } from '../support/triage-answers.ts';
import { overLoopback, repositoryOf } from './support.ts';

const YML = '.github/repokeeper.yml';
const SHADOW = 'mode: shadow\n';
const UTF_16 = Buffer.from(`\uFEFF${SHADOW}`, 'utf16le');
const page = (status: number) => ({
  status,
  headers: { 'content-type': 'text/html' },
  body: Buffer.from('<html>Sign in to the proxy</html>'),
});

describe('an answer that does not arrive whole', () => {
  test('a dropped connection in the middle of a shadow configuration posts nothing', async () => {
    const { github, cli } = await overLoopback({ files: { [YML]: SHADOW } });
    github.openIssue({ title: 'bug' });
    github.cutNextResponse('get-content');

    const { exitCode, stderr } = await cli(['triage', 'acme/widgets#1', '--apply']);

    expect([exitCode, github.writes]).toEqual([75, []]);
    expect(stderr).toMatch(/cut short/);
  });

  test.each([page(200), page(203), page(404), { status: 200, body: { message: 'Blocked' } }])(
    "a proxy's own answer %# is neither a missing configuration nor a broken one",
    async (answer) => {
      const app = await startApp({ config: SHADOW });
      app.github.onRequest = ({ operation }) => (operation === 'repos/get-content' ? answer : undefined);

      await expect(readConfig(app.services, await repositoryOf(app))).rejects.toMatchObject({
        reason: 'outage',
      });
    },
  );

  test('a body that stalls is given up with the job, and never read as empty', async () => {
    const timeout = new AbortController();
    const stalled = new ReadableStream({
      start(stream) {
        stream.enqueue(Buffer.from('[{"event":'));
        timeout.signal.addEventListener('abort', () => stream.error(timeout.signal.reason));
      },
    });
    const answer = withWholeAnswers(async () => new Response(stalled))('https://api.github.test');
    timeout.abort();

    await expect(answer).rejects.toThrow(/cut short/);
  });

  test('cut timelines do not bring back a label that a maintainer removed', async () => {
    const app = await startTriage();
    const issue = await app.open();
    expect(app.labels(issue)).toContain('ready-for-code');
    app.github.removeLabel(issue, 'ready-for-code');
    app.github.cutNextResponse('timeline');
    app.github.cutNextResponse('timeline');

    await app.edit(issue, `${BUG_REPORT.body}\n\nIt still happens.`);

    expect(app.labels(issue)).not.toContain('ready-for-code');
    expect(await app.state(issue)).toBe('TRIAGED');
  });

  test('a timeline refused with 409 is not an empty timeline', async () => {
    const app = await startApp();
    app.github.openIssue(BUG_REPORT);
    app.github.failNext('timeline', 409);

    await expect(readConversation(await repositoryOf(app), 1)).rejects.toThrow(/409/);
  });
});

describe('a configuration that exists never means the defaults', () => {
  const BROKEN: [string, Record<string, string | Buffer>, RegExp][] = [
    ['in UTF-16', { [YML]: UTF_16 }, /UTF-16/],
    ['with a Latin-1 label', { [YML]: Buffer.from('labels: { stale: périmé }', 'latin1') }, /not UTF-8/],
    ['with a blank mode', { [YML]: 'mode:\n' }, /"mode" is blank/],
    ['that is a folder', { [`${YML}/config`]: SHADOW }, /not a file|directory/],
    ['of 2 MB', { [YML]: '#'.repeat(2 ** 21) }, /larger than the limit/],
    ['named .yaml, with a mistake', { '.github/repokeeper.yaml': 'mode: shadwo' }, /yaml:1: .*"shadow"/],
  ];

  test.each(BROKEN)('one %s pauses the App, which says why', async (_, files, cause) => {
    const app = await startTriage({}, { files });
    const issue = await app.open();

    expect(app.labels(issue)).toEqual([]);
    expect(app.ourComments(issue)).toEqual([expect.stringMatching(cause)]);
  });

  test.each(BROKEN)('one %s stops a local review and fails the check', async (_, files, cause) => {
    const { directory: cwd, remove } = createGitRepository(files);
    const results = [
      await runCli(['review', '--base', 'HEAD'], { cwd }),
      await runCli(['config', 'check'], { cwd }),
    ];
    remove();

    const refusal = { exitCode: 2, stderr: expect.stringMatching(cause) };
    expect(results).toMatchObject([refusal, refusal]);
  });

  test('shadow mode in a file named .yaml writes nothing', async () => {
    const app = await startTriage({}, { files: { '.github/repokeeper.yaml': SHADOW } });
    await app.open();

    expect(app.github.writes).toEqual([]);
    expect(await app.runs()).toMatchObject([{ shadow: true }]);
  });

  test('a byte order mark, CRLF and a Latin-1 comment change nothing', async () => {
    const bytes = [Buffer.from('\uFEFFmode: shadow\r\n'), Buffer.from('# réglages\r\n', 'latin1')];
    const app = await startApp({ files: { [YML]: Buffer.concat(bytes) } });

    expect((await readConfig(app.services, await repositoryOf(app))).mode).toBe('shadow');
  });
});
