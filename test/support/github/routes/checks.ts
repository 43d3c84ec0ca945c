import * as v from 'valibot';
import { found, HttpError, ok, paged, parseBody, validationFailed } from '../http.ts';
import type { CheckRun, Json } from '../model.ts';
import { appJson, repositoryUrl } from '../render.ts';
import { route, type Call } from '../router.ts';

function checkRunJson({ github, repository }: Call, run: CheckRun): Json {
  const url = `${repositoryUrl(github, repository)}/check-runs/${run.id}`;
  return {
    id: run.id,
    node_id: `CR_${run.id}`,
    name: run.name,
    head_sha: run.headSha,
    external_id: run.ours?.externalId ?? null,
    url,
    html_url: null,
    details_url: null,
    status: run.conclusion ? 'completed' : 'in_progress',
    conclusion: run.conclusion,
    started_at: run.startedAt,
    completed_at: run.conclusion && run.startedAt,
    output: {
      title: null,
      summary: null,
      text: null,
      ...run.ours?.output,
      annotations_count: run.annotations.length,
      annotations_url: `${url}/annotations`,
    },
    check_suite: { id: run.id },
    app: run.ours ? appJson(github) : null,
    pull_requests: [],
  };
}

const OUTCOME = {
  status: v.optional(v.literal('completed')),
  conclusion: v.picklist([
    'action_required',
    'cancelled',
    'failure',
    'neutral',
    'success',
    'skipped',
    'timed_out',
  ]),
  output: v.optional(v.strictObject({ title: v.string(), summary: v.pipe(v.string(), v.maxBytes(65_535)) })),
};
const NewRun = v.strictObject({
  ...OUTCOME,
  name: v.string(),
  head_sha: v.string(),
  external_id: v.optional(v.string()),
});

export const CHECK_ROUTES = [
  route('checks/create', 'POST /repos/{owner}/{repo}/check-runs', 'checks', (call) => {
    if (call.caller.kind !== 'installation')
      throw new HttpError(403, 'You must authenticate via a GitHub App.');
    const {
      name,
      head_sha: headSha,
      conclusion,
      output,
      external_id: externalId,
    } = parseBody(NewRun, call.body);
    if (!call.repository.history.resolve(headSha))
      throw validationFailed(`No commit found for SHA: ${headSha}`);
    const made = { id: call.github.nextId(), startedAt: call.github.timestamp(), annotations: [] };
    const run = { ...made, name, headSha, conclusion, ours: { externalId, output } };
    call.repository.checkRuns.push(run);
    return { status: 201, body: checkRunJson(call, run) };
  }),
  route('checks/update', 'PATCH /repos/{owner}/{repo}/check-runs/{check_run_id}', 'checks', (call) => {
    const run = found(call.repository.checkRuns.find(({ id }) => id === Number(call.param('check_run_id'))));
    if (!run.ours)
      throw new HttpError(403, 'Check run can only be modified by the GitHub App that created it.');
    const { conclusion, output = run.ours.output } = parseBody(v.strictObject(OUTCOME), call.body);
    return ok(checkRunJson(call, Object.assign(run, { conclusion, ours: { ...run.ours, output } })));
  }),
  route('checks/list-for-ref', 'GET /repos/{owner}/{repo}/commits/{ref}/check-runs', 'checks', (call) => {
    const sha = found(call.repository.history.resolve(call.param('ref')));
    const wantsCompleted = call.url.searchParams.get('status') === 'completed';
    const runs = call.repository.checkRuns.filter(
      (run) =>
        run.headSha === sha &&
        run.name === (call.url.searchParams.get('check_name') ?? run.name) &&
        (run.conclusion || !wantsCompleted),
    );
    return paged(
      call.url,
      runs,
      (run) => checkRunJson(call, run),
      (check_runs) => ({ total_count: runs.length, check_runs }),
    );
  }),
  route(
    'checks/list-annotations',
    'GET /repos/{owner}/{repo}/check-runs/{check_run_id}/annotations',
    'checks',
    (call) => {
      const run = found(
        call.repository.checkRuns.find(({ id }) => id === Number(call.param('check_run_id'))),
      );
      return paged(
        call.url,
        run.annotations,
        ({ path, line, endLine = line, level = 'failure', title, message }) => ({
          path,
          start_line: line,
          end_line: endLine,
          start_column: null,
          end_column: null,
          annotation_level: level,
          title: title ?? null,
          message,
          raw_details: null,
          blob_href: `${call.github.serverUrl}/${call.repository.fullName}/blob/${run.headSha}/${path}`,
        }),
      );
    },
  ),
];
