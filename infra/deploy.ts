import { describeCheck, hasFailed } from '../shared/core/check.ts';
import { InputError, PermanentError } from '../shared/core/errors.ts';
import { MINUTE_MS } from '../shared/core/time.ts';
import { APIS, ensureBucket, ensureDeployer } from './bootstrap.ts';
import { buildImage, runTerraform } from './builds.ts';
import { COMMANDS } from './commands.ts';
import { deploySteps } from './deploy-steps.ts';
import { FORMAT_VERSION, newQueueSuffix, readDeployment, saveDeployment, type Site } from './deployment.ts';
import { Gcloud } from './gcloud.ts';
import {
  connectWebhook,
  ensureApp,
  PRIVATE_KEY,
  WEBHOOK_SECRET,
  type App,
  type AppOptions,
} from './github-app.ts';
import type { Host } from './host.ts';
import { DEFAULT_REGION } from './names.ts';
import { changeSettings, checkSettingChanges, type SettingChanges } from './operator-settings.ts';
import { deployedWebhook, pingDeployment } from './ping.ts';
import { checkLogin, checkProjectId, checkReadiness, isServiceAccount } from './preflight.ts';
import { checkRegionIsKnown, checkRegionIsServed, checkRegionName } from './regions.ts';
import { enabledVersions, ensureSecret, requireVersion } from './secrets.ts';
import { describeSteps, stepRunner } from './steps.ts';
import type { Release } from './variables.ts';

export interface DeployOptions extends AppOptions, SettingChanges {
  project: string;
  region?: string;
  alertEmail?: string;
}

/** A new queue, and a new grant on it, can take minutes to work. */
const SMOKE_TEST_PATIENCE = { acceptMs: 7 * MINUTE_MS, answerMs: 10 * MINUTE_MS };

function checkOptions(options: DeployOptions): void {
  checkProjectId(options.project);
  if (options.region !== undefined) checkRegionName(options.region);
  checkSettingChanges(options);
}

export function describeDeploy(options: DeployOptions): string[] {
  checkOptions(options);
  return describeSteps(deploySteps(options), options.project);
}

async function preflight(gcloud: Gcloud, options: DeployOptions) {
  const login = await checkLogin(gcloud, options.project);
  await checkReadiness(gcloud, login);
  const deployment = (await readDeployment(gcloud, login.project)) ?? {
    formatVersion: FORMAT_VERSION,
    region: options.region ?? DEFAULT_REGION,
    alertEmail: isServiceAccount(login.account) || !login.account.includes('@') ? undefined : login.account,
    settings: {},
    secretSettings: [],
  };
  if (options.region !== undefined && options.region !== deployment.region) {
    throw new InputError(
      `This deployment is in ${deployment.region}, and Firestore cannot move. Leave --region out, or run \`repokeeper destroy --delete-data\` first.`,
    );
  }
  await checkRegionIsKnown(gcloud, deployment.region);
  const site: Site = { gcloud, project: login.project, deployment };
  return { site, changed: changeSettings(deployment, options, gcloud.host.env) };
}

async function prepareRelease(site: Site, image: string, allowedOwners: string): Promise<Release> {
  const { gcloud, deployment } = site;
  const queueSuffix = deployment.queueSuffix ?? newQueueSuffix();
  if (!deployment.queueSuffix) await saveDeployment(site, { queueSuffix });
  const webhookSecretVersion = await requireVersion(gcloud, WEBHOOK_SECRET);
  const older = (await enabledVersions(gcloud, WEBHOOK_SECRET)).slice(1);
  const jobSecretVersions: Record<string, string> = {};
  for (const name of [PRIVATE_KEY, ...deployment.secretSettings]) {
    jobSecretVersions[name] = await requireVersion(gcloud, name);
  }
  const previous = older.find((version) => version === deployment.connectedSecretVersion);
  const versions = { webhookSecretVersion, previousWebhookSecretVersion: previous, jobSecretVersions };
  return { image, allowedOwners, queueSuffix, ...versions };
}

/** Every step looks at what is there before it acts, so one command installs, upgrades and resumes. */
export async function deploy(host: Host, options: DeployOptions): Promise<App> {
  checkOptions(options);
  const gcloud = new Gcloud(host, options.project);
  const step = stepRunner(host, deploySteps(options));

  const { site, changed } = await step('preflight', () => preflight(gcloud, options));
  const { project, deployment } = site;

  await step('apis', async () => {
    await gcloud.run(COMMANDS.enableApis(APIS));
    await checkRegionIsServed(gcloud, deployment.region);
  });

  await step('bootstrap', async () => {
    await ensureBucket(gcloud, project, deployment.region);
    await saveDeployment(site, { alertEmail: options.alertEmail ?? deployment.alertEmail });
    await ensureDeployer(gcloud, project);
  });

  await step('foundation', () => runTerraform(site, 'foundation'));

  const { app, allowedOwners } = await step('app', async () => {
    for (const [name, value] of Object.entries(changed.secrets)) await ensureSecret(gcloud, name, value);
    // Recorded only now, so that the record never names a secret that has no value.
    await saveDeployment(site, { settings: changed.settings, secretSettings: changed.secretSettings });
    const found = await ensureApp(site, options);
    const owners = deployment.settings.REPOKEEPER_ALLOWED_OWNERS ?? found.owner;
    if (owners) return { app: found, allowedOwners: owners };
    throw new InputError(
      'An enterprise owns this App. Name the accounts to serve: --set REPOKEEPER_ALLOWED_OWNERS=one,another',
    );
  });

  const image = await step('image', () => buildImage(site));

  const release = await step('service', async () => {
    if (!deployment.alertEmail) host.say('  Alerts will reach nobody. Add --alert-email ADDRESS.');
    const prepared = await prepareRelease(site, image, allowedOwners);
    await runTerraform(site, 'apply', prepared);
    return prepared;
  });

  const webhook = await step('smoke', async () => {
    const deployed = await deployedWebhook(site, release.webhookSecretVersion);
    const checks = await pingDeployment(site, deployed, SMOKE_TEST_PATIENCE);
    for (const check of checks) host.say(`  ${describeCheck(check)}`);
    if (hasFailed(checks)) throw new PermanentError('See the lines above.');
    return deployed;
  });

  // Last, so that an App which is at work elsewhere moves only to a deployment that has answered.
  await step('connect', async () => {
    await connectWebhook(app, webhook.url, webhook.secret);
    await saveDeployment(site, { connectedSecretVersion: release.webhookSecretVersion });
    if (!release.previousWebhookSecretVersion) return;
    host.say('  GitHub signs with the new secret now. Withdrawing the old one.');
    await runTerraform(site, 'apply', { ...release, previousWebhookSecretVersion: undefined });
  });
  return app;
}
