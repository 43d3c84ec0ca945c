import * as v from 'valibot';
import { PermanentError } from '../shared/core/errors.ts';
import { SECOND_MS } from '../shared/core/time.ts';
import { COMMANDS, type BuildRequest } from './commands.ts';
import type { Site } from './deployment.ts';
import type { Gcloud } from './gcloud.ts';
import { BUILD_TAG } from './names.ts';
import { progressClock } from './progress.ts';

const BuildSchema = v.object({
  id: v.string(),
  status: v.string(),
  logUrl: v.optional(v.string()),
  tags: v.optional(v.array(v.string()), []),
  failureInfo: v.optional(v.object({ detail: v.optional(v.string()) })),
  results: v.optional(v.object({ images: v.optional(v.array(v.object({ digest: v.string() })), []) })),
});
type Build = v.InferOutput<typeof BuildSchema>;

const UNFINISHED = ['PENDING', 'QUEUED', 'WORKING'];
const POLL_MS = 10 * SECOND_MS;

/** Cloud Build ends every build at its time limit, so this wait needs none of its own. */
async function waitFor(gcloud: Gcloud, id: string): Promise<Build> {
  const clock = progressClock(gcloud.host, async () => (await endOfLog(gcloud, id)).at(-1)?.slice(1));
  for (;;) {
    const build = await gcloud.json(BuildSchema, COMMANDS.describeBuild(id), { patient: true });
    if (!UNFINISHED.includes(build.status)) return build;
    await clock.sleep(POLL_MS);
  }
}

/** A build goes on after the command that started it was interrupted. */
export async function waitForEarlierBuilds(gcloud: Gcloud): Promise<void> {
  const builds = await gcloud.json(v.array(BuildSchema), COMMANDS.ongoingBuilds(), { patient: true });
  for (const { id } of builds.filter(({ tags }) => tags.includes(BUILD_TAG))) {
    gcloud.host.say(`  Waiting for build ${id}, which an earlier run started.`);
    await waitFor(gcloud, id);
  }
}

export async function runBuild({ gcloud, project }: Site, request: BuildRequest): Promise<Build> {
  const { id, logUrl = id } = await gcloud.json(BuildSchema, COMMANDS.submitBuild(project, request), {
    patient: true,
  });
  gcloud.host.say(`  Log: ${logUrl}`);
  const build = await waitFor(gcloud, id);
  if (build.status === 'SUCCESS') return build;
  throw new PermanentError(
    [
      `The build ended as ${build.status}. ${build.failureInfo?.detail ?? ''}`.trim(),
      ...(await endOfLog(gcloud, id)),
      `Whole log: ${logUrl}`,
    ].join('\n'),
  );
}

async function endOfLog(gcloud: Gcloud, id: string): Promise<string[]> {
  const entries = await gcloud
    .json(v.array(v.object({ textPayload: v.optional(v.string(), '') })), COMMANDS.buildLog(id))
    // A log that cannot be read must not stop the deploy, or hide why the build failed.
    .catch(() => []);
  return entries.map(({ textPayload }) => `  | ${textPayload}`).reverse();
}
