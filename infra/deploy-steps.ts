import { APIS, DEPLOYER_ROLES } from './bootstrap.ts';
import { imageRequest, terraformRequest } from './builds.ts';
import { COMMANDS } from './commands.ts';
import { PRIVATE_KEY, WEBHOOK_SECRET } from './github-app.ts';
import { APP_MANIFEST } from './manifest-flow.ts';
import { BASE_IMAGE, DEFAULT_REGION, expectedWebhookUrl, recordUrl, secretId } from './names.ts';
import { REGIONAL_SERVICES } from './regions.ts';
import { assumedProject, type Step } from './steps.ts';

const UPLOAD = 'UPLOAD_FOLDER';

export function deploySteps(options: {
  project: string;
  region?: string;
  appId?: string;
  setSecret: string[];
}) {
  const project = assumedProject(options.project);
  const region = options.region ?? DEFAULT_REGION;
  const permissions = Object.entries(APP_MANIFEST.default_permissions).map(
    ([name, level]) => `${name}: ${level}`,
  );
  const saveRecord = COMMANDS.writeObject(recordUrl(project));
  return {
    preflight: {
      title: 'Check the login, billing, permissions, region and settings',
      shows: [
        'Changes nothing. Reads what an earlier deploy recorded: its region and settings stay unless you change them.',
      ],
    },
    apis: {
      title: 'Enable the APIs and confirm the region',
      takes: 'a minute or two',
      shows: [COMMANDS.enableApis(APIS), `${region} must have ${Object.keys(REGIONAL_SERVICES).join(', ')}.`],
    },
    bootstrap: {
      title: "Create Terraform's bucket and account",
      shows: [
        COMMANDS.createBucket(project, region),
        COMMANDS.keepVersions(project),
        saveRecord,
        COMMANDS.createDeployer(),
        ...DEPLOYER_ROLES.map(({ role, condition }) => COMMANDS.grantRole(project, role, condition)),
        COMMANDS.grantBucket(project),
      ],
    },
    foundation: {
      title: 'Create Firestore, the service accounts and the secrets',
      takes: 'about 20 minutes the first time, for the indexes; later a minute or two',
      shows: [
        'Terraform runs on Cloud Build. Firestore gets its indexes, TTL, deny-all rules and delete protection.',
        COMMANDS.submitBuild(project, terraformRequest(project, 'foundation', UPLOAD)),
      ],
    },
    app: {
      title: 'Set up the GitHub App and store its credentials in Secret Manager',
      shows: [
        options.appId
          ? `Uses App ${options.appId}, which needs ${permissions.join(', ')}.`
          : `Unless there is one, you create it with one click in a browser. It asks for ${permissions.join(', ')}.`,
        'Each value goes to standard input.',
        ...[PRIVATE_KEY, WEBHOOK_SECRET, ...options.setSecret].map((name) =>
          COMMANDS.addSecretVersion(secretId(name)),
        ),
        saveRecord,
      ],
    },
    image: {
      title: 'Build the image',
      takes: 'about 5 minutes',
      shows: [
        `Google's buildpacks put the compiled code on ${BASE_IMAGE.split('/').slice(-3).join('/')}, which has git.`,
        COMMANDS.submitBuild(project, imageRequest(project, region, UPLOAD)),
      ],
    },
    service: {
      title: 'Deploy the webhook and job functions, Cloud Tasks queues, Scheduler jobs and alerts',
      takes: 'about 5 minutes',
      shows: [COMMANDS.submitBuild(project, terraformRequest(project, 'apply', UPLOAD))],
    },
    smoke: {
      title: 'Run the smoke test',
      takes: 'a minute, or up to 17 while a new queue starts',
      shows: [
        "A signed ping goes through webhook, queue and job. The job tries git, the App's key and the model.",
      ],
    },
    connect: {
      title: "Point the App's webhook at the function",
      shows: [`${expectedWebhookUrl(project, region)}, and then the install link is printed.`],
    },
  } satisfies Record<string, Step>;
}
