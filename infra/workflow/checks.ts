/** What `doctor` asks GitHub about a repository that runs Repokeeper as a workflow. */
import * as v from 'valibot';
import { failed, ok, runCheck, warning, type Check, type Finding } from '../../shared/core/check.ts';
import { parseInput } from '../../shared/core/validate.ts';
import { yaml } from '../../shared/core/yaml.ts';
import { ifRefused } from '../../shared/github/errors.ts';
import { readFile } from '../../shared/github/reads.ts';
import type { RepositoryClient } from '../../shared/github/repository.ts';
import { PAGE_SIZE, request } from '../../shared/github/rest.ts';
import type { JobTable } from '../../shared/job.ts';
import { globMatcher } from '../../shared/text/globs.ts';
import { neededTriggers, policyCommand } from './template.ts';

const BLOCKED_BY_DEFAULT = 'pull_request_target';
const POLICIES = 'GET /repos/{owner}/{repo}/actions/policies';

const Names = v.union([
  v.array(v.string()),
  v.pipe(
    v.string(),
    v.transform((name) => [name]),
  ),
]);
const WorkflowSchema = v.object({
  on: v.union([
    v.pipe(
      Names,
      v.transform((names) => Object.fromEntries(names.map((name) => [name, null]))),
    ),
    v.record(v.string(), v.nullable(v.looseObject({ types: v.optional(Names) }))),
  ]),
});
type Triggers = v.InferOutput<typeof WorkflowSchema>['on'];

const PolicyListSchema = v.object({
  policies: v.array(v.object({ id: v.number(), enforcement: v.string() })),
});
const PolicySchema = v.object({
  name: v.string(),
  conditions: v.nullish(
    v.object({
      workflow_path: v.optional(v.object({ include: v.array(v.string()), exclude: v.array(v.string()) })),
    }),
  ),
  rules: v.optional(
    v.array(
      v.object({ parameters: v.optional(v.object({ allowed_events: v.optional(v.array(v.string())) })) }),
    ),
    [],
  ),
});

function examineTriggers(jobs: JobTable, on: Triggers): Finding {
  const missing = Object.entries(neededTriggers(jobs)).flatMap(([name, types]) => {
    const heard = name in on ? (on[name]?.types ?? types) : [];
    return types.filter((type) => !heard.includes(type)).map((type) => `${name}: ${type}`);
  });
  if (missing.length === 0) return ok('runs on every event that the jobs need');
  return warning(
    `does not run on ${missing.join(', ')}. \`repokeeper init --workflow --force\` writes it anew`,
  );
}

/** The allow-lists of the active policies that cover the workflow, the organization's included. */
async function readAllowLists({ api, address }: RepositoryClient, path: string) {
  const list = await api.request(POLICIES, { ...address, per_page: PAGE_SIZE });
  const allowLists: { name: string; events: string[] }[] = [];
  for (const { id, enforcement } of parseInput(PolicyListSchema, list.data, 'Actions policies').policies) {
    if (enforcement !== 'active') continue;
    // The list leaves out conditions and rules.
    const { data } = await api.request(`${POLICIES}/{policy_id}`, { ...address, policy_id: id });
    const { name, conditions, rules } = parseInput(PolicySchema, data, 'An Actions policy');
    const { include = [], exclude = [] } = conditions?.workflow_path ?? {};
    const isIncluded = include.length === 0 || include.includes('~ALL') || globMatcher(include)(path);
    if (!isIncluded || globMatcher(exclude)(path)) continue;
    for (const { parameters } of rules)
      if (parameters?.allowed_events) allowLists.push({ name, events: parameters.allowed_events });
  }
  return allowLists;
}

async function examinePolicies(github: RepositoryClient, path: string, triggers: string[]): Promise<Finding> {
  const { data, headers } = await github.api.request('GET /repos/{owner}/{repo}', github.address);
  const needsPolicy =
    !data.private && !headers['x-github-enterprise-version'] && triggers.includes(BLOCKED_BY_DEFAULT);
  const fix = `An admin can allow it:\n${policyCommand(data.full_name, path, triggers)}`;
  const allowLists = await readAllowLists(github, path).catch(ifRefused(undefined));
  for (const { name, events } of allowLists ?? []) {
    const blocked = triggers.filter((trigger) => !events.includes(trigger));
    if (blocked.length > 0)
      return failed(`"${name}" blocks ${blocked.join(', ')}. Add that to its allowed events`);
  }
  if (allowLists?.length) return ok("allows the workflow's events");
  if (!needsPolicy) return ok('none is needed');
  if (!allowLists)
    return warning(
      `only an admin's token can read it. Without one, ${BLOCKED_BY_DEFAULT} is blocked. ${fix}`,
    );
  return failed(
    `there is none, so GitHub blocks ${BLOCKED_BY_DEFAULT} and no pull request is reviewed. ${fix}`,
  );
}

/** Yields nothing for a repository with no workflow that is named for Repokeeper. */
export async function* checkWorkflows(github: RepositoryClient, jobs: JobTable): AsyncGenerator<Check> {
  // A token may be unable to see Actions, and a server may have them turned off.
  const listed = await request(github, 'GET /actions/workflows', { per_page: PAGE_SIZE }).catch(
    ifRefused(undefined),
  );
  for (const { name, path, state, html_url } of listed?.data.workflows ?? []) {
    if (!/repokeeper/i.test(`${name} ${path}`) || state === 'deleted') continue;
    const label = `${path} of ${github.address.owner}/${github.address.repo}`;
    let on: Triggers | undefined;
    yield await runCheck(label, async () => {
      if (state !== 'active') {
        const why = state === 'disabled_inactivity' ? ' after 60 days with no activity' : '';
        return failed(`is disabled${why}. Enable it under Actions: ${html_url}`);
      }
      on = parseInput(WorkflowSchema, yaml().parse((await readFile(github, path)) ?? ''), path).on;
      return examineTriggers(jobs, on);
    });
    const triggers = Object.keys(on ?? {});
    if (on)
      yield await runCheck(`Actions policy for ${label}`, () => examinePolicies(github, path, triggers));
  }
}
