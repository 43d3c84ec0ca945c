/** What each kind of event costs, from its delivery until the queue is empty, counted on the real runner and jobs. */
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseItemFile } from '../../cli/item-file.ts';
import { fileKindOf } from '../../shared/code/file-kinds.ts';
import type { Store } from '../../shared/core/ports.ts';
import { HOUR_MS, MINUTE_MS } from '../../shared/core/time.ts';
import { IN_MEMORY, openDatabase } from '../../shared/store/database.ts';
import { sqliteStore } from '../../shared/store/sqlite.ts';
import { createApp } from '../support/app.ts';
import type { Item, PullRequest } from '../support/github/index.ts';
import { scriptedModel, type ScriptedRequest } from '../support/model/index.ts';
import { PROJECT_ROOT } from '../support/processes.ts';
import { effortAnswer, explorerAnswer, qualityAnswer, specAnswer } from '../support/triage-answers.ts';
import { CONFIRMS_ALL } from '../support/review-answers.ts';

const ROUNDS = 5;
const VAGUE = 'It stopped working for me yesterday.';
const ANSWER = 'Version 2 does it.';

const NO_COST = {
  tasks: 0,
  storeReads: 0,
  storeWrites: 0,
  ledgerWrites: 0,
  requests: 0,
  /** The REST requests that count against the hourly limit: all but those answered 304. */
  counted: 0,
  posts: 0,
  turns: 0,
  inputTokens: 0,
  dollars: 0,
};
export type Cost = typeof NO_COST;
export const MEASURES = Object.keys(NO_COST) as (keyof Cost)[];

/** Counts as Firestore bills: each document read, and at least one for a query. */
function countingStore(store: Store, total: Cost): Store {
  return {
    ...store,
    isLocal: false,
    get(collection, ids) {
      total.storeReads += ids.length;
      return store.get(collection, ids);
    },
    put(collection, ...write) {
      total.storeWrites++;
      if (collection === 'budgets') total.ledgerWrites++;
      return store.put(collection, ...write);
    },
    async list(...query) {
      const documents = await store.list(...query);
      total.storeReads += Math.max(1, documents.length);
      return documents;
    },
  };
}

/** The latest commits that, like their parent, change one to six files with source among them. */
function smallCommits(gitDirectory: string): { commit: string; source: string }[] {
  const args = [
    'log',
    '--first-parent',
    '-300',
    '--name-only',
    '--no-renames',
    '--diff-merges=off',
    '--format=%x00%H',
  ];
  const entries = execFileSync('git', ['--git-dir', gitDirectory, ...args], { encoding: 'utf8' }).split('\0');
  const commits = entries.map((entry) => {
    const [commit = '', ...paths] = entry.split('\n').filter(Boolean);
    const source = paths.find((path) => fileKindOf(path) === 'source');
    return source && paths.length <= 6 ? { commit, source } : undefined;
  });
  return commits.flatMap((commit, index) => (commit && commits[index + 1] ? commit : []));
}

/** Accepts every issue but the vague one, and finds one fault in each part of a change. It calls no tool. */
export function agreeableScript(source: string) {
  function review({ prompt }: ScriptedRequest) {
    const [, file, line] = /^File (\S+) [^]*?^(\d+)\+/m.exec(prompt) ?? [];
    const finding = { file, line: Number(line), message: `Line ${line} fails on empty input.` };
    const comments = file ? [{ ...finding, severity: 'warning', confidence: 0.9 }] : [];
    return { review_comments: comments, summary: 'Changes things.' };
  }
  return {
    quality: ({ prompt }: ScriptedRequest) =>
      qualityAnswer(prompt.includes(VAGUE) && !prompt.includes(ANSWER) ? 'NEEDS_INFO' : 'OK'),
    code_explorer: explorerAnswer({ primary_source_files: [source], related_files: [], test_file: 'N/A' }),
    effort: effortAnswer(),
    spec_generator: specAnswer({ files: [source], testFile: 'N/A' }),
    duplicates: { verdicts: [] },
    answer: { answer: "I don't know.", sources: [], known: false },
    'review-verify': CONFIRMS_ALL,
    '*': review,
  };
}

/** The mean of five rounds. A round before them is left out, since it builds the indexes and mints a token. */
export async function measureCosts(gitDirectory: string) {
  const total = { ...NO_COST };
  const commits = smallCommits(gitDirectory);
  if (commits.length <= ROUNDS) throw new Error(`${gitDirectory} has too few small commits.`);
  const model = scriptedModel(agreeableScript(commits[0]!.source));
  const store = countingStore(sqliteStore(await openDatabase(IN_MEMORY)), total);
  const app = await createApp({ model, store, repository: { gitDirectory } });
  const { github, queue, clock } = app;
  const finish = queue.finish.bind(queue);
  queue.finish = (id) => {
    total.tasks++;
    finish(id);
  };

  const example = parseItemFile(readFileSync(join(PROJECT_ROOT, 'examples/issue.md'), 'utf8'), 'issue.md');
  let [accepted, asked] = [] as Item[];
  let pull: PullRequest;
  let commit = '';
  const open = (body: string) =>
    github.openIssue({ title: example.title, body, author: `reporter-${commit.slice(0, 7)}` });
  const sweep = () => queue.enqueue({ job: 'schedule', schedule: 'sweep' });
  const events = {
    'new issue, accepted': () => (accepted = open(example.body)),
    'new issue, question asked': () => (asked = open(VAGUE)),
    "reporter's answer": () => github.comment(asked!, { author: asked!.author, body: ANSWER }),
    'edit of an issue': () => github.editIssue(accepted!, { body: `${accepted!.body}\n\nAlso on Linux.` }),
    'other comment on an issue': () => github.comment(accepted!, { author: 'bystander', body: 'Same here.' }),
    'new pull request': () => {
      pull = github.openPullRequest({ base: `${commit}~2`, head: `${commit}~1`, author: accepted!.author });
      // Keeps the base where it was when the next commit is pushed.
      pull.pull.baseRef = pull.pull.baseSha;
    },
    push: () => github.push(pull, { head: commit }),
    'review or comment on a pull request': () => github.review(pull, { body: 'Looks fine.' }),
    'command (explain)': () =>
      github.comment(accepted!, { author: 'maintainer', body: '/repokeeper explain' }),
    'sweep after all of these': sweep,
    'sweep after one comment': () => (
      github.comment(pull, { body: 'Thanks.' }),
      github.takeEvents(),
      sweep()
    ),
    'sweep, nothing new': sweep,
    'daily run': () => queue.enqueue({ job: 'schedule', schedule: 'stale' }),
  };

  async function snapshot(): Promise<Cost> {
    const { storeReads } = total;
    const runs = await app.runs();
    total.storeReads = storeReads;
    const requests = github.requests.filter(({ path }) => path.startsWith('/repos/') || path === '/graphql');
    return {
      ...total,
      requests: requests.length,
      counted: requests.filter(({ status, path }) => status !== 304 && path !== '/graphql').length,
      posts: github.writes.filter(({ operation }) => /^(issues|pulls)\/create/.test(operation)).length,
      turns: model.turns,
      inputTokens: runs.reduce((sum, { usage }) => sum + usage.inputTokens, 0),
      dollars: runs.reduce((sum, { usage }) => sum + usage.dollars, 0),
    };
  }

  const names = Object.keys(events) as (keyof typeof events)[];
  const costs = Object.fromEntries(names.map((name) => [name, { ...NO_COST }]));
  for (let round = 0; round <= ROUNDS; round++) {
    commit = commits[round]!.commit;
    for (const name of names) {
      const before = await snapshot();
      await events[name]();
      await app.settle({ withinMs: 10 * MINUTE_MS });
      const after = await snapshot();
      for (const measure of MEASURES)
        costs[name]![measure] += round && (after[measure] - before[measure]) / ROUNDS;
      clock.advance(15 * MINUTE_MS);
    }
    clock.advance(24 * HOUR_MS);
  }
  const unfinished = (await app.runs()).find(({ outcome }) => outcome !== 'done');
  await app.close();
  if (unfinished)
    throw new Error(`A ${unfinished.job} run ended ${unfinished.outcome}: ${unfinished.summary}`);
  return costs as Record<keyof typeof events, Cost>;
}
