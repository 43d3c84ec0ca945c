/** The two things we run on Cloud Build: Terraform, and the image. */
import { PermanentError } from '../shared/core/errors.ts';
import { inScratchFolder } from '../shared/core/scratch.ts';
import { runBuild, waitForEarlierBuilds } from './cloud-build.ts';
import { COMMANDS, type BuildRequest } from './commands.ts';
import type { Site } from './deployment.ts';
import type { Gcloud } from './gcloud.ts';
import { BASE_IMAGE, bucketName, DATABASE, imageName, stateLockUrl, type Project } from './names.ts';
import { packagePath } from './package-files.ts';
import { stageFunctions, stageTerraform } from './upload.ts';
import { terraformVariables, type Release } from './variables.ts';

export type TerraformAction = 'foundation' | 'apply' | 'destroy';

export function terraformRequest(project: Project, action: TerraformAction, folder: string): BuildRequest {
  const substitutions = { _ACTION: action, _STATE_BUCKET: bucketName(project) };
  return { folder, config: packagePath('cloudbuild.yaml'), account: 'deployer', substitutions };
}

export function imageRequest(project: Project, region: string, folder: string): BuildRequest {
  const substitutions = { _IMAGE: imageName(project, region), _RUN_IMAGE: BASE_IMAGE };
  return { folder, config: packagePath('infra/image.cloudbuild.yaml'), account: 'builder', substitutions };
}

export async function hasDatabase(gcloud: Gcloud): Promise<boolean> {
  return (await gcloud.list('name', COMMANDS.listDatabases())).some((name) => name.endsWith(`/${DATABASE}`));
}

export async function runTerraform(site: Site, action: TerraformAction, release?: Release): Promise<void> {
  const { gcloud, project } = site;
  await waitForEarlierBuilds(gcloud);
  // Terraform runs only in our builds. With none running, a lock was left by one that was cancelled or timed out.
  await gcloud.runIfPresent(COMMANDS.deleteObject(stateLockUrl(project)));
  const databaseExists = action !== 'destroy' && (await hasDatabase(gcloud));
  await inScratchFolder(async (folder) => {
    await stageTerraform(folder, terraformVariables(site, { databaseExists, release }));
    await runBuild(site, terraformRequest(project, action, folder));
  });
}

/** Built on every deploy, which is how it picks up Google's patches to the base image. Gives it by digest. */
export function buildImage(site: Site): Promise<string> {
  const { gcloud, project, deployment } = site;
  return inScratchFolder(async (folder) => {
    await gcloud.host.withCompiledCode((dist) => stageFunctions(folder, dist));
    const { id, results } = await runBuild(site, imageRequest(project, deployment.region, folder));
    const digest = results?.images[0]?.digest;
    if (!digest) throw new PermanentError(`Build ${id} succeeded and named no image.`);
    return `${imageName(project, deployment.region)}@${digest}`;
  });
}
