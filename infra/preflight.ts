/** Checks that change nothing. Each problem comes with its fix. */
import * as v from 'valibot';
import { InputError, messageOf } from '../shared/core/errors.ts';
import { SECOND_MS } from '../shared/core/time.ts';
import { COMMANDS } from './commands.ts';
import { GcloudError, type Gcloud } from './gcloud.ts';
import type { Project } from './names.ts';

/** What the operator's own login does, by the smallest role that allows it. Terraform has its own account. */
const OPERATOR_PERMISSIONS = {
  'roles/serviceusage.serviceUsageAdmin': ['serviceusage.services.enable', 'serviceusage.services.use'],
  'roles/resourcemanager.projectIamAdmin': ['resourcemanager.projects.setIamPolicy'],
  'roles/iam.serviceAccountAdmin': ['iam.serviceAccounts.create'],
  'roles/iam.serviceAccountUser': ['iam.serviceAccounts.actAs'],
  // An Owner may set a bucket's policy only through that bucket's own grants, so the project is not asked about it.
  'roles/storage.admin': ['storage.buckets.create'],
  'roles/cloudbuild.builds.editor': ['cloudbuild.builds.create'],
  'roles/secretmanager.admin': ['secretmanager.versions.add', 'secretmanager.versions.access'],
  'roles/viewer': ['run.services.get', 'cloudtasks.locations.list', 'datastore.entities.get'],
};

export interface Login {
  account: string;
  project: Project;
}

export function checkProjectId(id: string): void {
  if (/^[a-z][a-z\d-]{4,28}[a-z\d]$/.test(id)) return;
  throw new InputError(
    `"${id}" is not a project id. Use the id, not the name or number: gcloud projects list`,
  );
}

export async function checkLogin(gcloud: Gcloud, projectId: string): Promise<Login> {
  checkProjectId(projectId);
  const [account] = await gcloud.list('account', COMMANDS.activeAccounts());
  if (!account) throw new InputError('gcloud is not logged in. Run: gcloud auth login');
  await accessToken(gcloud);
  const { projectNumber } = await gcloud
    .json(v.object({ projectNumber: v.string() }), COMMANDS.describeProject(projectId))
    .catch(
      advise(
        `Project ${projectId} does not exist, or ${account} cannot see it. Create it with: gcloud projects create ${projectId}`,
      ),
    );
  return { account, project: { id: projectId, number: projectNumber } };
}

export async function accessToken(gcloud: Gcloud): Promise<string> {
  const token = await gcloud
    .run(COMMANDS.accessToken())
    .catch(advise("gcloud's login no longer works. Run: gcloud auth login"));
  return token.trim();
}

function advise(advice: string) {
  return (error: unknown): never => {
    throw error instanceof GcloudError ? new InputError(`${advice}\n(${error.reason})`) : error;
  };
}

/** Reports everything that is missing at once. A check that cannot be made does not stop the deploy. */
export async function checkReadiness(gcloud: Gcloud, login: Login): Promise<void> {
  const unchecked = (what: string) => (error: unknown) => {
    gcloud.host.say(`  Could not check ${what}, so going on without: ${messageOf(error).split('\n')[0]}`);
    return [];
  };
  const problems = [
    ...(await billingProblems(gcloud, login).catch(unchecked('billing'))),
    ...(await permissionProblems(gcloud, login).catch(unchecked('permissions'))),
  ];
  if (problems.length > 0) throw new InputError(problems.join('\n'));
}

async function billingProblems(gcloud: Gcloud, { project }: Login): Promise<string[]> {
  const billing = v.object({ billingEnabled: v.optional(v.boolean()) });
  const { billingEnabled } = await gcloud.json(billing, COMMANDS.describeBilling(project.id));
  if (billingEnabled) return [];
  return [
    `${project.id} has no billing account. Pick one from \`gcloud billing accounts list\`, then run:`,
    `  gcloud billing projects link ${project.id} --billing-account=ACCOUNT`,
  ];
}

/** gcloud has no command for this question, so it is put to the API, at the address gcloud would use. */
async function permissionProblems(gcloud: Gcloud, { account, project }: Login): Promise<string[]> {
  const endpoint =
    gcloud.host.env.CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDRESOURCEMANAGER ??
    'https://cloudresourcemanager.googleapis.com/';
  const response = await fetch(new URL(`v1/projects/${project.id}:testIamPermissions`, endpoint), {
    method: 'POST',
    headers: { authorization: `Bearer ${await accessToken(gcloud)}`, 'content-type': 'application/json' },
    body: JSON.stringify({ permissions: Object.values(OPERATOR_PERMISSIONS).flat() }),
    signal: AbortSignal.timeout(30 * SECOND_MS),
  });
  if (!response.ok) throw new Error(`Resource Manager answered ${response.status}.`);
  const held = v.parse(v.object({ permissions: v.optional(v.array(v.string()), []) }), await response.json());
  const member = `${isServiceAccount(account) ? 'serviceAccount' : 'user'}:${account}`;
  return Object.entries(OPERATOR_PERMISSIONS).flatMap(([role, needed]) => {
    const missing = needed.filter((permission) => !held.permissions.includes(permission));
    if (missing.length === 0) return [];
    return [
      `${account} lacks ${missing.join(', ')}. An owner of the project can run:`,
      `  gcloud projects add-iam-policy-binding ${project.id} --member=${member} --role=${role}`,
    ];
  });
}

export function isServiceAccount(account: string): boolean {
  return account.endsWith('.gserviceaccount.com');
}
