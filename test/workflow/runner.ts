/**
 * A stand-in for the Actions runner, from GitHub's documents. It runs the example workflow and the steps of
 * `action.yml`, with GitHub's own evaluator for their expressions.
 */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { data, Evaluator, Lexer, Parser } from '@actions/expressions';
import { onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { packagePath } from '../../infra/package-files.ts';
import { WORKFLOW_PATH } from '../../infra/workflow/template.ts';
import type { Environment } from '../../shared/core/ports.ts';
import { runCli, scratchFolder } from '../support/cli.ts';
import { FakeGitHub, type WebhookEvent } from '../support/github/index.ts';
import { actionsOf } from '../support/github/routes/actions.ts';
import { TRIAGE_FILES } from '../support/triage-answers.ts';

type Texts = Record<string, string>;
export interface Step {
  id?: string;
  if?: string;
  uses?: string;
  with?: Texts;
  run?: string;
  env?: Texts;
  'working-directory'?: string;
}

export const WORKFLOW_TEXT = readFileSync(packagePath('examples/workflow.yml'), 'utf8');
export const WORKFLOW = parse(WORKFLOW_TEXT) as {
  'run-name': string;
  on: Record<string, { types?: string[] } | null>;
  permissions: Record<string, 'read' | 'write'>;
  jobs: { repokeeper: { if: string; steps: Step[] } };
};
export const ACTION = parse(readFileSync(packagePath('action.yml'), 'utf8')) as {
  inputs: Record<string, { default?: string }>;
  outputs: Record<string, { value: string }>;
  runs: { steps: Step[] };
};

export const DAILY: WebhookEvent = { name: 'schedule', payload: {} };
/** Any other event that runs on the default branch gets a read-only cache. */
const MAY_SAVE = ['schedule', 'workflow_dispatch'];

function evaluate(expression: string, contexts: object): data.ExpressionData {
  const cancelled = { name: 'cancelled', minArgs: 0, maxArgs: 0, call: () => new data.BooleanData(false) };
  const tree = new Parser(new Lexer(expression).lex().tokens, Object.keys(contexts), [cancelled]).parse();
  const values = JSON.parse(JSON.stringify(contexts), data.reviver) as data.Dictionary;
  return new Evaluator(tree, values, new Map([['cancelled', cancelled]])).evaluate();
}

const holds = (condition: string | undefined, contexts: object) =>
  evaluate(`!!(${condition?.replace(/^\$\{\{|\}\}$/g, '') ?? true})`, contexts).coerceString() === 'true';

export const expand = (text: string, contexts: object) =>
  `${text}`.replace(/\$\{\{(.*?)\}\}/g, (_, inner: string) => evaluate(inner, contexts).coerceString());

export const mapValues = <From, To>(values: Record<string, From> | undefined, change: (value: From) => To) =>
  Object.fromEntries(Object.entries(values ?? {}).map(([key, value]) => [key, change(value)]));

const triggerOf = ({ name }: WebhookEvent) => name.replace(/^pull_request$/, 'pull_request_target');

function listensTo(event: WebhookEvent): boolean {
  const { [triggerOf(event)]: trigger } = WORKFLOW.on;
  return trigger !== undefined && (trigger?.types?.includes(event.payload.action as string) ?? true);
}

export function startsJob(event: WebhookEvent): boolean {
  return listensTo(event) && holds(WORKFLOW.jobs.repokeeper.if, { github: { event: event.payload } });
}

export type Shell = (
  script: string,
  options: { cwd?: string; env: Environment },
) => Promise<{ log: string; exitCode: number }>;

/** Installs nothing, and runs the action's command in this process. The slow suite has a real shell. */
const inProcess: Shell = async (script, { env }) => {
  if (script.startsWith('npm ci ')) return { log: '', exitCode: 0 };
  const command = /^node "\$GITHUB_ACTION_PATH\/cli\/main\.ts" (\w+)$/.exec(script)?.[1] ?? script;
  const { stdout, stderr, exitCode } = await runCli([command], { env });
  return { log: stdout + stderr, exitCode };
};

export interface RunOptions {
  /** The step's `env`. */
  env?: Environment;
  inputs?: Texts;
}

/** A private repository, so that the workflow's permissions are enforced for reads too. */
export async function startRunner(defaults: RunOptions = {}, shell = inProcess, actionPath = packagePath()) {
  const github = await new FakeGitHub({ now: () => Date.now() }).listen();
  onTestFinished(() => github.close());
  github.limits.requestsPerHour = github.limits.graphqlPerHour = 1000;
  const repository = github.createRepository({ files: TRIAGE_FILES, private: true });
  const { workflows, runs } = actionsOf(repository);
  workflows.push({
    name: 'Repokeeper',
    path: WORKFLOW_PATH,
    state: 'active',
    created_at: github.timestamp(),
  });
  const permissions = Object.fromEntries(
    Object.entries({ metadata: 'read' as const, ...WORKFLOW.permissions }).map(([name, level]) => [
      name.replace('-', '_'),
      level,
    ]),
  );
  const caches = new Map<string, Buffer>();

  function useAction(name: string, { path = '', key = '', 'restore-keys': prefix }: Texts, trigger: string) {
    if (name.startsWith('actions/cache/restore@')) {
      const hit = [...caches].findLast(([saved]) => saved.startsWith(prefix ?? key));
      if (hit) writeFileSync(path, hit[1]);
    } else if (name.startsWith('actions/cache/save@')) {
      if (!MAY_SAVE.includes(trigger) || caches.has(key)) throw new Error(`${trigger} cannot save ${key}`);
      caches.set(key, readFileSync(path));
    } else if (!name.startsWith('actions/setup-node@')) throw new Error(`No stand-in for ${name}`);
  }

  async function run(event: WebhookEvent, options: RunOptions = {}) {
    const trigger = triggerOf(event);
    const starts = startsJob(event);
    const title = expand(WORKFLOW['run-name'], { github: { event: event.payload, event_name: trigger } });
    const listed: (typeof runs)[number] = {
      workflow: WORKFLOW_PATH,
      createdAt: github.timestamp(),
      event: trigger,
      title,
    };
    if (listensTo(event)) runs.push(listed);
    const temp = scratchFolder({
      'event.json': JSON.stringify({ ...event.payload, installation: undefined }),
    });
    const installation = github.install(repository.owner);
    const contexts = {
      github: {
        event: event.payload,
        event_name: trigger,
        repository: repository.fullName,
        run_id: runs.length,
        run_attempt: 1,
        action_path: actionPath,
        token: github.auth.mint({ installation, permissions, repositoryIds: [repository.id] }).token,
      },
      runner: { temp },
      secrets: {},
      env: { ...defaults.env, ...options.env },
      inputs: {},
      steps: {} as Record<string, { outputs: Texts }>,
    };
    const expandAll = (texts?: Texts) => mapValues(texts, (text) => expand(text, contexts));
    const declared = mapValues(ACTION.inputs, (input) => input.default ?? '');
    const given = { ...WORKFLOW.jobs.repokeeper.steps[0]?.with, ...defaults.inputs, ...options.inputs };
    contexts.inputs = expandAll({ ...declared, ...given });
    const read = (name: string) =>
      existsSync(join(temp, name)) ? readFileSync(join(temp, name), 'utf8') : '';
    const before = github.requests.length;
    const result = { log: '', exitCode: 0 };

    for (const step of starts ? ACTION.runs.steps : []) {
      const runsAfterFailure = step.if?.includes('cancelled()');
      if ((result.exitCode !== 0 && !runsAfterFailure) || !holds(step.if, contexts)) continue;
      if (step.uses) useAction(step.uses, expandAll(step.with), trigger);
      if (!step.run) continue;
      const env = {
        GITHUB_ACTIONS: 'true',
        GITHUB_ACTION_PATH: actionPath,
        GITHUB_API_URL: github.apiUrl,
        GITHUB_SERVER_URL: github.serverUrl,
        GITHUB_REPOSITORY: repository.fullName,
        GITHUB_REPOSITORY_ID: String(repository.id),
        GITHUB_WORKFLOW_REF: `${repository.fullName}/${WORKFLOW_PATH}@refs/heads/main`,
        GITHUB_EVENT_NAME: trigger,
        GITHUB_EVENT_PATH: join(temp, 'event.json'),
        GITHUB_STEP_SUMMARY: join(temp, 'summary'),
        GITHUB_OUTPUT: join(temp, `output-${step.id}`),
        ...contexts.env,
        ...expandAll(step.env),
      };
      const cwd = expand(step['working-directory'] ?? temp, contexts);
      const { log, exitCode } = await shell(expand(step.run, contexts), { cwd, env });
      Object.assign(result, { log: result.log + log, exitCode });
      const pairs = [...read(`output-${step.id}`).matchAll(/^(.*?)=(.*)$/gm)].map(([, ...pair]) => pair);
      contexts.steps[step.id ?? ''] = { outputs: Object.fromEntries(pairs) as Texts };
    }
    listed.conclusion = result.exitCode === 0 ? 'success' : 'failure';
    if (!starts) listed.conclusion = 'skipped';
    return {
      ...result,
      summary: read('summary'),
      outputs: expandAll(mapValues(ACTION.outputs, ({ value }) => value)),
      requests: github.requests
        .slice(before)
        .filter(({ operation }) => !['git', 'rate-limit/get'].includes(operation)),
    };
  }

  /** Runs the workflow on the newest event, and loses any before it. */
  const runOnLast = (options?: RunOptions) => run(github.takeEvents().at(-1)!, options);
  return { github, repository, caches, run, runOnLast };
}
