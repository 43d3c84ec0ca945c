/** What GitHub Actions knows of the workflow that is running. */
import { basename } from 'node:path/posix';
import { InputError } from '../../shared/core/errors.ts';
import { dayOf, MINUTE_MS } from '../../shared/core/time.ts';
import { isRefusal } from '../../shared/github/errors.ts';
import type { RepositoryClient } from '../../shared/github/repository.ts';
import { PAGE_SIZE } from '../../shared/github/rest.ts';

const WORKFLOW = 'GET /repos/{owner}/{repo}/actions/workflows/{workflow_id}';

/** The workflow's `timeout-minutes`. */
export const LONGEST_RUN_MS = 30 * MINUTE_MS;

export type WorkflowRuns = ReturnType<typeof workflowRuns>;

/** `workflowRef` is `owner/name/.github/workflows/file.yml@ref`. */
export function workflowRuns({ api, address }: RepositoryClient, workflowRef: string) {
  const workflow = { ...address, workflow_id: basename(workflowRef.replace(/(?<=\.ya?ml)@.*/, '')) };
  const explainRefusal = (error: unknown): never => {
    throw isRefusal(error) ? new InputError('The workflow needs the permission `actions: read`.') : error;
  };
  return {
    async createdAtMs(): Promise<number> {
      return Date.parse((await api.request(WORKFLOW, workflow).catch(explainRefusal)).data.created_at);
    },
    /** Items that had a run of their own kind since that day, and whose runs all succeeded. */
    async finishedItems(sinceMs: number): Promise<Set<number>> {
      const query = {
        ...workflow,
        created: `>=${dayOf(sinceMs)}`,
        exclude_pull_requests: true,
        per_page: PAGE_SIZE,
      };
      const finished = new Set<number>();
      const failed = new Set<number>();
      for (const { event, display_title, conclusion } of await api.paginate(`${WORKFLOW}/runs`, query)) {
        const number = Number(display_title.replace(`${event} `, ''));
        if (conclusion !== 'success' && conclusion !== 'skipped') failed.add(number);
        if (conclusion === 'success' && ['issues', 'pull_request_target'].includes(event))
          finished.add(number);
      }
      return new Set([...finished].filter((number) => !failed.has(number)));
    },
    /** Runs of this UTC day, the present one included. A skipped run cost nothing, and is left out. */
    async countToday(nowMs: number): Promise<number> {
      const count = async (status?: 'skipped') => {
        const query = { ...workflow, created: dayOf(nowMs), status, per_page: 1 };
        return (await api.request(`${WORKFLOW}/runs`, query).catch(explainRefusal)).data.total_count;
      };
      // In this order, a run that is skipped in between makes the count too high, never too low.
      const skipped = await count('skipped');
      return (await count()) - skipped;
    },
  };
}
