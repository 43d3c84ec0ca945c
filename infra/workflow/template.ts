/** The workflow file that `init --workflow` writes. Its triggers follow from the job table. */
import { MINUTE_MS } from '../../shared/core/time.ts';
import { definitionsIn, type JobTable } from '../../shared/job.ts';
import { LONGEST_RUN_MS } from './runs.ts';

export const WORKFLOW_PATH = '.github/workflows/repokeeper.yml';
/** Stands for the action's address in `examples/workflow.yml`. */
export const ACTION_PLACEHOLDER = 'OWNER/repokeeper@COMMIT';

/** Its events keep records current, which a run on an event cannot save. The daily run catches up. */
const LEFT_TO_THE_DAILY_RUN = 'stale';

/** The activity types that jobs need, by trigger. Only `pull_request_target` may write to a fork's pull request. */
export function neededTriggers(jobs: JobTable): Record<string, string[]> {
  const triggers: Record<string, string[]> = {};
  for (const [job, { events }] of definitionsIn(jobs)) {
    for (const event of job === LEFT_TO_THE_DAILY_RUN ? [] : Object.keys(events)) {
      const [name = '', type = ''] = event.replace('pull_request.', 'pull_request_target.').split('.');
      triggers[name] = [...new Set([...(triggers[name] ?? []), type])].sort();
    }
  }
  return Object.fromEntries(Object.entries(triggers).sort(([first], [second]) => (first < second ? -1 : 1)));
}

/**
 * `run-name` tells the daily run which items are done. The `if` spares a runner, and a share of the budget, for the
 * commonest events that no job acts on.
 */
export function workflowText(jobs: JobTable, action: string): string {
  const triggers = Object.entries(neededTriggers(jobs)).map(
    ([name, types]) => `  ${name}: { types: [${types.join(', ')}] }`,
  );
  return `# pull_request_target can write, also for a fork. Never add a step that checks out or runs a pull request.
name: Repokeeper
run-name: \${{ github.event_name }} \${{ github.event.issue.number || github.event.pull_request.number }}
on:
${triggers.join('\n')}
  schedule: [{ cron: '43 3 * * *' }]
  workflow_dispatch:
permissions: { actions: read, checks: write, contents: read, issues: write, pull-requests: write }
jobs:
  repokeeper:
    if: >-
      github.event.comment.user.type != 'Bot' &&
      (!github.event.label || endsWith(github.event.label.name, 'security') || endsWith(github.event.label.name, 'vulnerability'))
    concurrency: repokeeper-\${{ github.event.issue.number || github.event.pull_request.number || github.event.merge_group.head_sha }}
    runs-on: ubuntu-latest
    timeout-minutes: ${LONGEST_RUN_MS / MINUTE_MS}
    steps:
      - uses: ${action}
        with:
          gemini-api-key: \${{ secrets.GEMINI_API_KEY }}
`;
}

/** A policy is an allow-list for the workflow, so it names every trigger, not just the blocked one. */
export function policyCommand(repository: string, path: string, triggers: string[]): string {
  const policy = {
    name: 'Repokeeper',
    enforcement: 'active',
    conditions: { workflow_path: { include: [path], exclude: [] } },
    rules: [{ type: 'restrict_action_events', parameters: { allowed_events: triggers } }],
  };
  // A file name may hold a quote, which must not end the shell's string.
  const json = JSON.stringify(policy).replaceAll("'", '\\u0027');
  return `echo '${json}' | gh api 'repos/${repository}/actions/policies' --input -`;
}
