/** GitHub Actions as its API shows it: a repository's workflows, their runs and the policies on them. */
import { basename } from 'node:path';
import { holds } from '../auth.ts';
import { found, HttpError, ok, paged } from '../http.ts';
import type { FakeGitHub } from '../index.ts';
import type { Json, Repository } from '../model.ts';
import { repositoryJson } from '../render.ts';
import { route, type Call } from '../router.ts';

interface Actions {
  workflows: { name: string; path: string; state: string; created_at: string }[];
  runs: { workflow: string; createdAt: string; event: string; title: string; conclusion?: string }[];
  policies: ({ name: string; enforcement: string } & Json)[];
}

const byRepository = new WeakMap<Repository, Actions>();

export function actionsOf(repository: Repository): Actions {
  if (!byRepository.has(repository)) byRepository.set(repository, { workflows: [], runs: [], policies: [] });
  return byRepository.get(repository)!;
}

function workflowsOf({ github, repository }: Call) {
  return actionsOf(repository).workflows.map((workflow, index) => {
    const url = `${github.serverUrl}/${repository.fullName}/actions/workflows/${basename(workflow.path)}`;
    const links = { url, html_url: url, badge_url: `${url}/badge.svg` };
    return {
      ...workflow,
      ...links,
      id: index + 1,
      node_id: `W_${index + 1}`,
      updated_at: workflow.created_at,
    };
  });
}

function workflowOf(call: Call) {
  return found(workflowsOf(call).find(({ path }) => basename(path) === call.param('workflow_id')));
}

/** Reading policies takes the right to administer the repository. Anyone else gets a 404. */
function policiesOf({ github, caller, repository }: Call) {
  found(
    caller.kind === 'installation'
      ? holds(caller.permissions, 'administration', 'write')
      : github.roleOf(repository, caller.login) === 'admin',
  );
  const source = { target: 'actions', source_type: 'Repository', source: repository.fullName };
  return actionsOf(repository).policies.map((policy, index) => ({ ...policy, ...source, id: index + 1 }));
}

function runJson(
  call: Call,
  { event, title, conclusion, createdAt, workflow }: Actions['runs'][number],
): Json {
  const { id, url } = workflowOf(call);
  const repository = repositoryJson(call.github, call.repository);
  const links = ['html', 'jobs', 'logs', 'check_suite', 'cancel', 'rerun', 'artifacts', 'workflow'];
  return {
    ...Object.fromEntries(links.map((name) => [`${name}_url`, url])),
    id,
    node_id: 'WFR',
    run_number: id,
    workflow_id: id,
    path: workflow,
    url,
    event,
    display_title: title,
    status: conclusion ? 'completed' : 'in_progress',
    conclusion: conclusion ?? null,
    head_branch: null,
    head_sha: '',
    head_commit: null,
    pull_requests: [],
    repository,
    head_repository: repository,
    created_at: createdAt,
    updated_at: createdAt,
  };
}

const ACTIONS = 'GET /repos/{owner}/{repo}/actions';

/** A workflow's id may also be its file's name. */
const byFileName = (one: ReturnType<typeof route>) => ({
  ...one,
  pattern: new RegExp(one.pattern.source.replace('\\d+', '[^/]+')),
});

export const ACTIONS_ROUTES = [
  route('actions/list-repo-workflows', `${ACTIONS}/workflows`, 'actions', (call) =>
    ok({ total_count: workflowsOf(call).length, workflows: workflowsOf(call) }),
  ),
  byFileName(
    route('actions/get-workflow', `${ACTIONS}/workflows/{workflow_id}`, 'actions', (call) =>
      ok(workflowOf(call)),
    ),
  ),
  byFileName(
    route('actions/list-workflow-runs', `${ACTIONS}/workflows/{workflow_id}/runs`, 'actions', (call) => {
      const { path } = workflowOf(call);
      const { created = '', status } = Object.fromEntries(call.url.searchParams);
      if (!/^((>=)?\d{4}-\d\d-\d\d)?$/.test(created)) throw new HttpError(422, 'Validation Failed');
      const runs = actionsOf(call.repository).runs.filter(
        (run) =>
          run.workflow === path &&
          (created.startsWith('>=')
            ? run.createdAt >= created.slice(2)
            : run.createdAt.startsWith(created)) &&
          (!status || run.conclusion === status),
      );
      return paged(
        call.url,
        runs.toReversed(),
        (run) => runJson(call, run),
        (workflow_runs) => ({ total_count: runs.length, workflow_runs }),
      );
    }),
  ),
  route('actions/get-repo-actions-policies', `${ACTIONS}/policies`, 'metadata', (call) =>
    paged(
      call.url,
      policiesOf(call),
      (policy) => ({ ...policy, conditions: undefined, rules: undefined }),
      (policies) => ({ total_count: policiesOf(call).length, policies }),
    ),
  ),
  route('actions/get-repo-actions-policy', `${ACTIONS}/policies/{policy_id}`, 'metadata', (call) =>
    ok(found(policiesOf(call)[Number(call.param('policy_id')) - 1])),
  ),
  route('rate-limit/get', 'GET /rate_limit', 'anyone', ({ github, caller }) => {
    const { limits } = github as FakeGitHub;
    // This route does not count against the limit.
    limits.quota(caller, 'rate-limit/get').used--;
    const [core, search] = ['rate-limit/get', 'search/'].map((operation) => {
      const { limit, used, resetAtMs } = limits.quota(caller, operation);
      return { limit, used, remaining: limit - used, reset: Math.ceil(resetAtMs / 1000) };
    });
    return ok({ resources: { core, search }, rate: core });
  }),
];
