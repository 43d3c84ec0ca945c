/** What one deploy leaves for the next, in the project's own bucket, so that any machine can carry on. */
import { randomBytes } from 'node:crypto';
import * as v from 'valibot';
import { InputError } from '../shared/core/errors.ts';
import { parseJsonInput } from '../shared/core/validate.ts';
import { COMMANDS } from './commands.ts';
import { Gcloud } from './gcloud.ts';
import type { Host } from './host.ts';
import { bucketName, recordUrl, type Project } from './names.ts';
import { checkLogin } from './preflight.ts';

export const FORMAT_VERSION = 1;

const DeploymentSchema = v.object({
  formatVersion: v.literal(FORMAT_VERSION, 'it was written by a newer release. Upgrade Repokeeper'),
  region: v.string(),
  alertEmail: v.optional(v.string()),
  /** Environment settings that are not secret. */
  settings: v.record(v.string(), v.string()),
  /** The names of the optional settings that are read from Secret Manager. */
  secretSettings: v.array(v.string()),
  /** The version of the webhook secret that GitHub is known to sign with. */
  connectedSecretVersion: v.optional(v.string()),
  /** Set while queues and functions may exist. */
  queueSuffix: v.optional(v.string()),
});
export type Deployment = v.InferOutput<typeof DeploymentSchema>;

/** A project that we are allowed into, and what an earlier deploy left there. */
export interface Site {
  gcloud: Gcloud;
  project: Project;
  deployment: Deployment;
}

export const newQueueSuffix = () => randomBytes(3).toString('hex');

/** Bucket names are global. Asking for the project's own list means that a stranger's bucket is never used. */
export async function hasBucket(gcloud: Gcloud, project: Project): Promise<boolean> {
  return (await gcloud.list('name', COMMANDS.listBuckets())).includes(bucketName(project));
}

export async function readDeployment(gcloud: Gcloud, project: Project): Promise<Deployment | undefined> {
  if (!(await hasBucket(gcloud, project))) return undefined;
  const text = await gcloud.runIfPresent(COMMANDS.readObject(recordUrl(project)));
  return text === undefined ? undefined : parseJsonInput(DeploymentSchema, text, recordUrl(project));
}

export async function openSite(gcloud: Gcloud, project: Project): Promise<Site> {
  const deployment = await readDeployment(gcloud, project);
  if (deployment) return { gcloud, project, deployment };
  throw new InputError(
    `Repokeeper is not deployed in ${project.id}. Run: repokeeper deploy --project ${project.id}`,
  );
}

/** For commands that look at a deployment and change nothing in it. */
export async function findSite(host: Host, projectId: string): Promise<Site> {
  const gcloud = new Gcloud(host, projectId);
  return openSite(gcloud, (await checkLogin(gcloud, projectId)).project);
}

export async function saveDeployment(site: Site, change: Partial<Deployment> = {}): Promise<void> {
  Object.assign(site.deployment, change);
  const input = `${JSON.stringify(site.deployment, null, 2)}\n`;
  await site.gcloud.run(COMMANDS.writeObject(recordUrl(site.project)), { input, patient: true });
}
