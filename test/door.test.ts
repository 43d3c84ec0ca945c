/** Whichever way a job is started, the same items are left alone. */
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { stringify } from 'yaml';
import type { Summary } from '../cli/replay/summary.ts';
import { startServer } from '../cli/serve/serve.ts';
import { CONFIG_PATH } from '../shared/config/schema.ts';
import type { Effect } from '../shared/core/effect.ts';
import { DAY_MS } from '../shared/core/time.ts';
import { fakeTerminal, runCli, scratchFolder } from './support/cli.ts';
import { startCloudTasks } from './support/cloud-tasks.ts';
import { FakeGitHub, type Item, type WebhookEvent } from './support/github/index.ts';
import { startOpenAiServer } from './support/model/index.ts';
import { freePort, queueEnvironment, startFunction } from './support/processes.ts';
import { firestoreHost } from './support/stores.ts';
import { BUG_REPORT, TRIAGE_FILES, triageAnswers } from './support/triage-answers.ts';

const CASES = ['ordinary', 'told to ignore', 'ignored author', 'locked', 'closed', 'confidential'] as const;
type Case = (typeof CASES)[number];

const CONFLICT = `${'<'.repeat(7)} HEAD\na\n${'='.repeat(7)}\nb\n${'>'.repeat(7)} other\n`;

interface Options {
  mode: 'live' | 'shadow';
  /** Whether the store has seen the maintainer's `ignore`. */
  hasRecords: boolean;
  kind?: 'pulls';
  withoutModel?: boolean;
  /** A backlog sweep leaves alone what a maintainer has answered. */
  isUnanswered?: boolean;
}

/** One item for each case, 120 days old and waiting on its author, so that every job has something to post. */
async function startScene({ mode, hasRecords, kind, withoutModel, isUnanswered }: Options) {
  let agoMs = 120 * DAY_MS;
  const github = await new FakeGitHub({ now: () => Date.now() - agoMs }).listen();
  const model = await startOpenAiServer(triageAnswers());
  onTestFinished(() => Promise.all([github.close(), model.close()]).then(() => {}));
  const config = { mode, ignore: { authors: ['ignored-author'] }, duplicates: { issues: false } };
  github.createRepository({ files: { ...TRIAGE_FILES, [CONFIG_PATH]: stringify(config) } });
  const env = {
    ...github.environment,
    ...(!kind && !withoutModel && model.env),
    REPOKEEPER_DATA_DIR: scratchFolder(),
  };
  const cli = (...args: string[]) => runCli(args, { env });
  function runEvent({ name, payload }: WebhookEvent, ...flags: string[]) {
    const folder = scratchFolder({ 'event.json': JSON.stringify(payload) });
    return cli('event', join(folder, 'event.json'), '--name', name, ...flags);
  }

  if (kind) github.openPullRequest({ author: 'first', body: 'Fixes #99', changes: { 'first.txt': 'a' } });
  const items: { name: Case; item: Item; opened: WebhookEvent; reference: string }[] = [];
  for (const name of CASES) {
    const author = name.replaceAll(' ', '-');
    const item = kind
      ? github.openPullRequest({ author, body: 'Fixes #99', changes: { [`${author}.ts`]: CONFLICT } })
      : github.openIssue({ ...BUG_REPORT, author });
    items.push({ name, item, opened: github.takeEvents().at(-1)!, reference: `acme/widgets#${item.number}` });
    if (!isUnanswered) github.comment(item, { author: 'maintainer', body: 'Which version do you use?' });
    if (!kind) github.addLabel(item, 'needs-info');
    if (name === 'locked') github.lock(item);
    if (name === 'closed') github.closeItem(item);
    if (name === 'confidential') github.addLabel(item, 'security');
    if (name !== 'told to ignore') continue;
    github.comment(item, { author: 'maintainer', body: '/repokeeper ignore' });
    if (hasRecords) await runEvent(github.takeEvents().at(-1)!, '--apply');
  }
  agoMs = 0;

  const namesOf = (numbers: number[]) =>
    items.filter(({ item }) => numbers.includes(item.number)).map(({ name }) => name);
  return {
    github,
    env,
    cli,
    runEvent,
    items,
    namesOf,
    /** The cases for which `promises` is true. */
    where: async (promises: (one: (typeof items)[number]) => Promise<boolean>) => {
      const names: Case[] = [];
      for (const one of items) if (await promises(one)) names.push(one.name);
      return names;
    },
    postedOn: () =>
      items
        .filter(({ item }) => github.commentsOn(item).some(({ author }) => author === github.botLogin))
        .map(({ name }) => name),
    deliverAll: async (url: string) => {
      for (const { opened } of items) await fetch(url, { method: 'POST', ...github.signedDelivery(opened) });
    },
  };
}
type Scene = Awaited<ReturnType<typeof startScene>>;

interface Door {
  isUnanswered?: boolean;
  withoutModel?: boolean;
  kind?: 'pulls';
  /** The cases on which a dry run says that it would post. */
  dry?(scene: Scene): Promise<Case[]>;
  apply(scene: Scene): Promise<unknown>;
  /** A pull request's diff is public whatever its labels are, so it is still reviewed. */
  alsoPostsOn?: Case;
}

function itemCommand(job: string, kind?: 'pulls'): Door {
  return {
    kind,
    dry: ({ cli, where }) =>
      where(async ({ reference }) => {
        const { stdout } = await cli(job, reference, ...(kind ? [] : ['--json']));
        if (kind)
          return /With --apply, this would be written:\n {2}comment|Pass --apply to post it/.test(stdout);
        const { effects = [] } = JSON.parse(stdout || '{}') as { effects?: Effect[] };
        return effects.some(({ type }) => type === 'comment');
      }),
    apply: ({ cli, where }) => where(async ({ reference }) => !(await cli(job, reference, '--apply'))),
  };
}

const DOORS: Record<string, Door> = {
  triage: itemCommand('triage'),
  duplicates: itemCommand('duplicates', 'pulls'),
  review: { ...itemCommand('review', 'pulls'), alsoPostsOn: 'confidential' },
  event: {
    dry: ({ runEvent, where }) =>
      where(async ({ opened }) =>
        /would be written:\n( {2}.*\n)*? {2}comment:/.test((await runEvent(opened)).stdout),
      ),
    apply: ({ runEvent, where }) => where(async ({ opened }) => !(await runEvent(opened, '--apply'))),
  },
  sweep: {
    isUnanswered: true,
    async dry({ cli, namesOf }) {
      const { stdout, stderr } = await cli('sweep', 'acme/widgets', '--since', '2020-01-01', '--json');
      const rows = JSON.parse(stdout) as { number: number; job: string }[];
      const triaged = namesOf(rows.flatMap(({ number, job }) => (job === 'triage' ? number : [])));
      // It lists runs, not posts, and triage runs on a confidential issue to hand it to a person.
      expect(triaged.at(-1)).toBe('confidential');
      return stderr.includes('shadow mode') ? [] : triaged.slice(0, -1);
    },
    apply: ({ cli }) => cli('sweep', 'acme/widgets', '--since', '2020-01-01', '--apply'),
  },
  stale: {
    withoutModel: true,
    async dry({ cli, namesOf }) {
      const { stdout, stderr } = await cli('stale', 'acme/widgets', '--json');
      const rows = JSON.parse(stdout) as { number: number; action: string }[];
      const due = namesOf(rows.flatMap(({ number, action }) => (action === 'warn' ? number : [])));
      return stderr.includes('shadow mode') ? [] : due;
    },
    apply: ({ cli }) => cli('stale', 'acme/widgets', '--apply'),
  },
  serve: {
    async apply({ env, deliverAll, items }) {
      const { terminal, written } = fakeTerminal({ env: { ...env, PORT: '0' } });
      const server = await startServer(terminal);
      await deliverAll(`${server.url}/webhook`);
      const ended = () =>
        written.stdout.split('\n').filter((line) => /"job":"stale".*"issues.opened".*"job ended"/.test(line));
      await vi
        .waitFor(() => expect(ended()).toHaveLength(items.length), { timeout: 60_000 })
        .finally(() => server.stop());
    },
  },
};

const expectedFor = ({ mode }: Options, { alsoPostsOn }: Partial<Door> = {}) =>
  mode === 'shadow' ? [] : ['ordinary', ...(alsoPostsOn ? [alsoPostsOn] : [])];

const SETTINGS: [string, Options][] = [
  ['with an empty store', { mode: 'live', hasRecords: false }],
  ['with a store', { mode: 'live', hasRecords: true }],
  ['in shadow mode', { mode: 'shadow', hasRecords: false }],
];

describe.each(SETTINGS)('%s', { timeout: 120_000 }, (_, options) => {
  test.each(Object.entries(DOORS))(
    '%s posts where its dry run says, and on no item that is off limits',
    async (_name, door) => {
      const scene = await startScene({ ...options, ...door });
      const writesBefore = scene.github.writes.length;
      if (door.dry) expect(await door.dry(scene)).toEqual(expectedFor(options, door));
      expect(scene.github.writes).toHaveLength(writesBefore);

      await door.apply(scene);

      expect(scene.postedOn()).toEqual(expectedFor(options, door));
      if (options.mode === 'shadow') expect(scene.github.writes).toEqual([]);
    },
  );

  // It has no --apply. When the items were filed, nothing but their author could put one off limits.
  test.each([
    ['triage', undefined],
    ['duplicates', 'pulls'],
    ['review', 'pulls'],
  ] as const)('replay asks %s about each item as it was filed, and writes nothing', async (job, kind) => {
    const { cli, github, namesOf } = await startScene({ ...options, kind });
    const writesBefore = github.writes.length;

    const { stdout } = await cli('replay', 'acme/widgets', '--jobs', job, '--json');

    const { cases, failed } = JSON.parse(stdout) as Summary;
    const judged = namesOf(cases.flatMap((one) => (one[job] ? one.number : [])));
    expect(judged).toEqual(CASES.filter((name) => name !== 'ignored author'));
    expect(failed).toEqual([]);
    expect(github.writes).toHaveLength(writesBefore);
  });
});

test.skipIf(!firestoreHost)('the job function gives the same answers', { timeout: 120_000 }, async () => {
  const options = { mode: 'shadow', hasRecords: false } as const;
  const scene = await startScene(options);
  const tasks = await startCloudTasks({ queues: ['events', 'overflow', 'scheduled'] });
  onTestFinished(() => tasks.stop());
  const [webhookPort, jobPort] = await Promise.all([freePort(), freePort()]);
  const env = {
    ...queueEnvironment(tasks, `http://127.0.0.1:${jobPort}`),
    ...scene.env,
    FIRESTORE_EMULATOR_HOST: firestoreHost,
    REPOKEEPER_FIRESTORE_DATABASE: `door-${randomUUID()}`,
  };
  const functions = await Promise.all([
    startFunction('webhook', webhookPort, env),
    startFunction('job', jobPort, env),
  ]);
  onTestFinished(() => Promise.all(functions.map((running) => running.kill())).then(() => {}));
  const url = `http://127.0.0.1:${webhookPort}`;
  async function work() {
    await scene.deliverAll(url);
    await tasks.drain({ includeDelayed: true });
  }

  await work();
  expect(scene.github.writes).toEqual([]);

  scene.github.setFile(CONFIG_PATH, 'ignore: { authors: [ignored-author] }\nduplicates: { issues: false }');
  await work();
  expect(scene.postedOn()).toEqual(['ordinary']);

  // With a store: once the comments are deleted, only the record knows of the `ignore`.
  const { github } = scene;
  const { item } = scene.items.find(({ name }) => name === 'told to ignore')!;
  github.comment(item, { author: 'maintainer', body: '/repokeeper ignore' });
  await fetch(url, { method: 'POST', ...github.signedDelivery(github.takeEvents().at(-1)!) });
  await tasks.drain({ includeDelayed: true });
  for (const comment of github.commentsOn(item)) github.deleteComment(comment);
  const writesBefore = github.writes.length;
  await work();
  expect(github.writes).toHaveLength(writesBefore);
});

test('the sweep lists no search that the configuration has turned off', async () => {
  const { cli, github } = await startScene({ mode: 'live', hasRecords: false, kind: 'pulls' });
  const listedJobs = async () => {
    const { stdout } = await cli('sweep', 'acme/widgets', '--since', '2020-01-01', '--json');
    return new Set((JSON.parse(stdout) as { job: string }[]).map(({ job }) => job));
  };
  expect(await listedJobs()).toContain('duplicates');

  github.setFile(CONFIG_PATH, 'duplicates: { pullRequests: false }');

  expect(await listedJobs()).toEqual(new Set(['review']));
});

describe('with an empty store', () => {
  const start = () => startScene({ mode: 'live', hasRecords: false, withoutModel: true, isUnanswered: true });

  test('an issue that speaks of a vulnerability is not warned', async () => {
    const { github, cli, items } = await start();
    const { item } = items[0]!;
    const warned = async () =>
      (await cli('stale', 'acme/widgets')).stdout.split('\n').some((line) => /#1\b.*warn/.test(line));
    expect(await warned()).toBe(true);
    item.title = 'CVE-2026-12345 in the parser';

    expect([await warned(), github.writes]).toEqual([false, []]);
  });

  test('the inbox leaves out what a maintainer told us to ignore', async () => {
    const { github, cli } = await start();
    github.openIssue({ title: 'Waits for an answer' });
    github.comment(github.openIssue({ title: 'Left alone' }), {
      author: 'maintainer',
      body: '/repokeeper ignore',
    });
    await cli('stale', 'acme/widgets', '--apply');
    const { stdout } = await cli('inbox');

    expect(stdout).toContain('Waits for an answer');
    expect(stdout).not.toContain('Left alone');
  });

  test.each(['stale', 'sweep'])(
    'a dry %s refuses an archived repository, as --apply does',
    async (command) => {
      const { github, cli } = await start();
      github.repository.archived = true;

      expect(await cli(command, 'acme/widgets')).toMatchObject({
        exitCode: 1,
        stderr: expect.stringContaining('is archived'),
      });
    },
  );
});
