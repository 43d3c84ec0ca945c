/** The little that must exist before Terraform can run: a bucket for its state and an account to run as. */
import * as v from 'valibot';
import { COMMANDS } from './commands.ts';
import { hasBucket } from './deployment.ts';
import type { Gcloud } from './gcloud.ts';
import { accountEmail, type Project } from './names.ts';
import { readPackageJson } from './package-files.ts';

export const APIS = readPackageJson<string[]>('infra/apis.json');

/** The project-wide roles that terraform/iam.tf hands out. The deployer cannot grant any other. */
export const GRANTABLE_ROLES = ['roles/aiplatform.user', 'roles/datastore.user', 'roles/logging.logWriter'];

const ONLY_GRANTABLE = `api.getAttribute("iam.googleapis.com/modifiedGrantsByRole", []).hasOnly(${JSON.stringify(GRANTABLE_ROLES)})`;

/** One role for each kind of resource that Terraform manages. */
export const DEPLOYER_ROLES: { role: string; condition?: string }[] = [
  { role: 'roles/artifactregistry.admin' },
  { role: 'roles/cloudscheduler.admin' },
  { role: 'roles/cloudtasks.queueAdmin' },
  { role: 'roles/datastore.owner' },
  { role: 'roles/firebaserules.admin' },
  { role: 'roles/iam.serviceAccountAdmin' },
  { role: 'roles/logging.configWriter' },
  { role: 'roles/logging.logWriter' },
  { role: 'roles/monitoring.editor' },
  { role: 'roles/run.admin' },
  { role: 'roles/secretmanager.admin' },
  { role: 'roles/serviceusage.serviceUsageAdmin' },
  // `^;^` makes gcloud split at semicolons, since the expression holds commas.
  {
    role: 'roles/resourcemanager.projectIamAdmin',
    condition: `^;^title=repokeeper-roles;expression=${ONLY_GRANTABLE}`,
  },
];

export async function ensureBucket(gcloud: Gcloud, project: Project, region: string): Promise<void> {
  if (!(await hasBucket(gcloud, project))) await gcloud.run(COMMANDS.createBucket(project, region));
  await gcloud.run(COMMANDS.keepVersions(project), { patient: true });
}

export async function ensureDeployer(gcloud: Gcloud, project: Project): Promise<void> {
  if (!(await hasDeployer(gcloud, project))) await gcloud.run(COMMANDS.createDeployer());
  const held = await deployerRoles(gcloud, project);
  for (const { role, condition } of DEPLOYER_ROLES) {
    if (!held.includes(role))
      await gcloud.run(COMMANDS.grantRole(project, role, condition), { patient: true });
  }
  await gcloud.run(COMMANDS.grantBucket(project), { patient: true });
}

export async function removeDeployer(gcloud: Gcloud, project: Project): Promise<void> {
  for (const role of await deployerRoles(gcloud, project))
    await gcloud.run(COMMANDS.revokeRole(project, role));
  if (await hasDeployer(gcloud, project)) await gcloud.run(COMMANDS.deleteDeployer(project));
}

async function hasDeployer(gcloud: Gcloud, project: Project): Promise<boolean> {
  return (await gcloud.list('email', COMMANDS.listAccounts())).includes(accountEmail(project, 'deployer'));
}

const PolicySchema = v.object({
  bindings: v.optional(v.array(v.object({ role: v.string(), members: v.array(v.string()) })), []),
});

async function deployerRoles(gcloud: Gcloud, project: Project): Promise<string[]> {
  const { bindings } = await gcloud.json(PolicySchema, COMMANDS.projectPolicy(project.id));
  const member = `serviceAccount:${accountEmail(project, 'deployer')}`;
  return [...new Set(bindings.filter(({ members }) => members.includes(member)).map(({ role }) => role))];
}
