import { createHash } from 'node:crypto';
import { onTestFinished } from 'vitest';
import { requestForRange } from '../../../shared/jobs/review/range.ts';
import { checkoutAt } from '../../../shared/code/checkout.ts';
import { parseConfig } from '../../support/config.ts';
import { silentLog } from '../../../shared/core/ports.ts';
import type { Tools } from '../../../shared/job.ts';
import type { ModelComment } from '../../../shared/jobs/review/advice/stages.ts';
import { toResult } from '../../../shared/jobs/review/result.ts';
import { reviewChange } from '../../../shared/jobs/review/review.ts';
import { startApp, type AppOptions } from '../../support/app.ts';
import { CONFIRMS_ALL } from '../../support/review-answers.ts';
import { FakeGitHub, type Item } from '../../support/github/index.ts';
import { scriptedModel, type Script, type ScriptedModel } from '../../support/model/index.ts';

export type Files = Record<string, string | Buffer | null>;

export const text = (...lines: string[]) => `${lines.join('\n')}\n`;

/** Letters and digits that look drawn at random, and are the same in every run. */
export function randomText(length: number, seed = 'review'): string {
  const hash = createHash('shake256', { outputLength: length * 2 }).update(seed);
  return hash
    .digest('base64')
    .replace(/[^A-Za-z\d]/g, '')
    .slice(0, length);
}

export const githubToken = (seed?: string) => ['ghp', randomText(36, seed)].join('_');

/** Functions of five lines each, so that `step<n>` has its `return` on line `5n - 2`. */
export function steps(count: number, bodies: Record<number, string> = {}): string {
  const numbers = Array.from({ length: count }, (_, index) => index + 1);
  return text(
    ...numbers.flatMap((n) => [
      `export function step${n}(input${n}) {`,
      `  const value${n} = input${n}.value;`,
      `  return ${bodies[n] ?? `value${n} + ${n}`};`,
      '}',
      '',
    ]),
  );
}

export function finding(line: number, message: string, more: Partial<ModelComment> = {}): ModelComment {
  return { file: 'src/steps.js', line, message, severity: 'warning', confidence: 0.9, ...more };
}

/** A model that reports each of these when it is shown their file, and confirms them all. */
export function finds(...comments: ModelComment[]): Script {
  return {
    'review-verify': CONFIRMS_ALL,
    '*': ({ prompt }: { prompt: string }) => ({
      review_comments: comments.filter(({ file }) => prompt.includes(`File ${file} `)),
      summary: 'Changes the steps.',
    }),
  };
}

/** A model that calls every earlier finding fixed, and reports these. */
export function findsFixed(...comments: ModelComment[]): Script {
  return {
    '*': ({ prompt }: { prompt: string }) => ({
      review_comments: comments.map((comment) => ({ ...comment, proven: true })),
      fixed: prompt.match(/(?<=^id )\w+(?=:)/gm) ?? [],
    }),
  };
}

/** The checkers are off unless asked for, since each run of oxlint starts a process. */
export async function startReview(
  script: Script | undefined,
  options: AppOptions & { review?: object } = {},
) {
  const model = scriptedModel(script ?? {}, options.env);
  const app = await startApp({
    files: { 'src/steps.js': steps(12) },
    config: { review: { checkers: false, ...options.review } },
    only: ['review', 'commands'],
    model: script && model,
    ...options,
  });
  const { github } = app;
  return {
    ...app,
    model,
    open: async (changes: Files, more: Parameters<FakeGitHub['openPullRequest']>[0] = {}) => {
      const pull = github.openPullRequest({ changes, ...more });
      await app.settle();
      return pull;
    },
    push: async (pull: Item, changes: Files, more: { force?: boolean } = {}) => {
      github.push(pull, { changes, ...more });
      await app.settle();
    },
    async command(pull: Item) {
      github.comment(pull, { author: 'maintainer', body: '/repokeeper review' });
      await app.settle();
    },
    inline: (pull: Item) => github.reviewCommentsOn(pull),
    summaries: (pull: Item) => github.commentsOn(pull).filter(({ body }) => body.includes('Review summary')),
    summary: (pull: Item) =>
      github.commentsOn(pull).find(({ body }) => body.includes('Review summary'))?.body ?? '',
  };
}

/** Reviews one change with no runner around it. The stand-in only writes the commits, which starts no process. */
export async function reviewFiles(
  before: Files,
  changes: Files,
  options: { model?: ScriptedModel; review?: object } = {},
) {
  const github = new FakeGitHub();
  onTestFinished(() => github.close());
  const { history } = github.createRepository();
  const commit = (parents: string[], files: Files) =>
    history.commit({ parents, changes: files, message: 'Change', author: 'maintainer', atMs: 0 }).sha;
  const base = commit([], before);
  const head = commit([base], changes);
  const gitDirectory = history.directory();
  const { signal } = new AbortController();
  const tools: Tools = {
    config: parseConfig(JSON.stringify({ review: { checkers: false, ...options.review } })),
    nowMs: 0,
    signal,
    log: silentLog,
    model: options.model?.open({ signal, log: silentLog }),
    checkout: async (revision = base) => checkoutAt({ gitDirectory, commit: revision }),
    stage: (_name, compute) => compute(),
  };
  const request = await requestForRange(tools, {
    base,
    head,
    isMergeBase: true,
    title: 'Change something',
    body: '',
  });
  const result = toResult(await reviewChange(request, tools), tools.config.review);
  const places = result.review_comments.map(
    ({ severity, rule, file, line }) => `${severity} ${rule} ${file}:${line}`,
  );
  return { ...result, places };
}
