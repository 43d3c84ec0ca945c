import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { MINUTE_MS } from '../../shared/core/time.ts';
import { referenceTo } from '../../shared/jobs/inbox/job.ts';
import { runAfterDays } from '../jobs/stale/scenes.ts';
import { startApp, type AppOptions } from '../support/app.ts';

describe('the weekly digest', () => {
  async function withChat() {
    const chat = { status: 200, texts: [] as string[] };
    const posting = vi.spyOn(globalThis, 'fetch').mockImplementation(async (_, request) => {
      if (chat.status === 200) chat.texts.push(JSON.parse(request?.body as string).text);
      return new Response(null, { status: chat.status });
    });
    onTestFinished(() => posting.mockRestore());
    // The clock starts on a Monday.
    const env = { REPOKEEPER_CHAT_URL: 'http://127.0.0.1:9/chat' };
    const app = await startApp({ only: ['stale', 'stale-scan'], start: '2027-03-01T09:00:00Z', env });
    const repository = app.github.createRepository({ name: 'gem' });
    app.github.openIssue({ title: 'Hello <!channel>', repository });
    app.github.openIssue({ title: 'The admin page is open to all', labels: ['security'] });
    await app.settle();
    return { app, chat };
  }

  test("covers every repository, once a week, without a vulnerability's title", async () => {
    const { app, chat } = await withChat();
    for (const days of [0, 0, 1, 5]) await runAfterDays(app, days);
    expect(chat.texts).toEqual([
      expect.stringMatching(
        /Vulnerabilities \(1\).*\n• acme\/widgets#1 · since[^]*acme\/gem#1 · Hello &lt;!channel/,
      ),
    ]);
    await runAfterDays(app, 1);
    expect(chat.texts).toHaveLength(2);
  });

  test('drops a repository that was archived', async () => {
    const { app, chat } = await withChat();
    await runAfterDays(app, 0);
    app.github.archive(app.github.findRepository('acme/gem'));
    for (const days of [7, 7]) await runAfterDays(app, days);
    expect(chat.texts.map((text) => text.includes('acme/gem'))).toEqual([true, true, false]);
  });

  test('is sent the next day if the chat was down', async () => {
    const { app, chat } = await withChat();
    for (const status of [503, 200, 200]) {
      chat.status = status;
      await runAfterDays(app, 1);
    }
    expect(chat.texts).toHaveLength(1);
  });
});

describe('the issue', () => {
  async function keeping(options: AppOptions = {}) {
    const app = await startApp({
      config: { inbox: { issue: true } },
      only: ['stale', 'stale-scan', 'inbox'],
      ...options,
    });
    const { github } = app;
    const inboxes = () => github.itemsOf().filter(({ title }) => title === 'Repokeeper inbox');
    return { app, github, inboxes, body: () => inboxes()[0]?.body };
  }

  test('is off by default', async () => {
    const { app, github } = await keeping({ config: {} });
    github.openIssue({ title: 'It fails' });
    await app.settle();
    await runAfterDays(app, 1);
    expect(github.writes).toEqual([]);
  });

  test('lists its own repository, as text that mentions nobody', async () => {
    const { app, github, body } = await keeping();
    github.openIssue({ title: 'Ask @someone about #2 <img src=x>' });
    github.openIssue({ title: 'Elsewhere', repository: github.createRepository({ name: 'gem' }) });
    await app.settle();
    expect(body()).toContain('- `#1` `Ask @someone about #2 <img src=x>`: never answered');
    expect(body()).not.toContain('Elsewhere');
    expect(referenceTo(1, 'https://github.com/acme/gem')).toBe(
      '[`#1`](https://redirect.github.com/acme/gem/issues/1)',
    );
  });

  test('loses an item at the event that makes it confidential', async () => {
    const { app, github, body } = await keeping();
    const issue = github.openIssue({ title: 'The admin page' });
    await runAfterDays(app, 1);
    expect(body()).toContain('The admin page');
    github.addLabel(issue, 'security');
    await app.settle({ withinMs: 0 });
    expect(body()).not.toMatch(/admin|#1|vulnerab/i);
  });

  test('leaves out what may be a vulnerability that another store knows of', async () => {
    const { app, github, body } = await keeping();
    github.addLabel(github.openIssue({ title: 'The admin page' }), 'needs-human', github.botLogin);
    await runAfterDays(app, 1);
    expect(body()).toContain('nothing to list');
  });

  test('leaves out an untriaged issue whose title declares a vulnerability', async () => {
    const { app, github, body } = await keeping();
    github.openIssue({ title: '[Security] The admin page' });
    await runAfterDays(app, 1);
    expect(body()).toContain('nothing to list');
  });

  test('is opened once when the answer is lost, and when the store is', async () => {
    const { app, github, inboxes } = await keeping();
    github.openIssue({ title: 'It fails' });
    github.dropNextResponse('issues/create');
    await app.settle();
    await app.store.delete('items', `${github.repository.id}-0`);
    await runAfterDays(app, 1);
    expect(inboxes()).toHaveLength(1);
  });

  test('is never triaged, listed or marked stale', async () => {
    const config = { inbox: { issue: true }, stale: { waitingOnMaintainers: 'close' } };
    const { app, github, inboxes, body } = await keeping({ config, only: undefined });
    await runAfterDays(app, 1);
    github.comment(inboxes()[0]!, { author: 'bystander', body: 'What is this?' });
    await app.settle();
    await runAfterDays(app, 100);
    expect([github.labelsOn(1), github.commentsOn(1).length]).toEqual([[], 1]);
    expect(body()).toContain('nothing to list');
  });

  test('stays closed and empty after a person closes it, until they reopen it', async () => {
    const { app, github, inboxes, body } = await keeping();
    github.openIssue({ title: 'It fails' });
    await app.settle();
    github.closeItem(inboxes()[0]!);
    app.clock.advance(MINUTE_MS);
    github.openIssue({ title: 'It fails too' });
    await app.settle();
    expect([inboxes().map(({ state }) => state), body()]).toEqual([
      ['closed'],
      expect.not.stringContaining('It fails'),
    ]);
    github.reopenItem(inboxes()[0]!);
    await runAfterDays(app, 1);
    expect(body()).toContain('It fails too');

    app.configure({});
    await runAfterDays(app, 1);
    expect(body()).not.toContain('It fails');
  });
});
