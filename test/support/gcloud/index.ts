import { randomBytes } from 'node:crypto';
import type { ProgramResult } from '../../../infra/host.ts';
import { submitBuild } from './builds.ts';
import { need, PROJECT_ID, PROJECT_NUMBER, ProjectState, Refusal } from './project.ts';
import { missingPermission } from './roles.ts';

export { BUCKET, PROJECT_ID, PROJECT_NUMBER } from './project.ts';

export interface GcloudCall {
  /** Such as `secrets versions add`. */
  command: string;
  args: string[];
  operands: string[];
  flags: Record<string, string>;
  input: string | undefined;
}

/** The API that a command group cannot do without. A new project has none of these on. */
const GROUP_APIS: Record<string, string> = {
  builds: 'cloudbuild',
  firestore: 'firestore',
  iam: 'iam',
  run: 'run',
  scheduler: 'cloudscheduler',
  secrets: 'secretmanager',
  tasks: 'cloudtasks',
};
const NO_OBJECT = 'The following URLs matched no objects or files:';

export const isRead = (command: string) =>
  / (list|describe|cat|get-iam-policy|print-access-token|access|read)$/.test(command);

/** A gcloud that records its calls and keeps one project's state. It refuses what it does not know. */
export class FakeGcloud extends ProjectState {
  readonly calls: GcloudCall[] = [];
  readonly token = `ya29.${randomBytes(24).toString('hex')}`;
  webhookUrl = '';
  /** Return a message to fail a call before it has any effect. */
  before: ((call: GcloudCall) => string | false | void) | undefined;
  /** The same once it has had its effect, as when an answer is lost. */
  after: FakeGcloud['before'];
  /** Return a message to fail the build that a call submits. */
  buildFault: FakeGcloud['before'];

  readonly #handlers: Record<string, (call: GcloudCall) => unknown> = {
    'auth list': () => (this.account ? [{ account: this.account, status: 'ACTIVE' }] : []),
    'auth print-access-token': () =>
      need(!this.isLoginExpired && `${this.token}\n`, 'Reauthentication failed.'),
    'projects describe': () => ({ projectId: PROJECT_ID, projectNumber: PROJECT_NUMBER }),
    'billing projects describe': () => ({ billingEnabled: this.isBilled }),
    'services enable': ({ operands }) => {
      need(this.isBilled, 'FAILED_PRECONDITION: Billing must be enabled.');
      for (const api of operands) this.apis.add(api);
    },
    'run regions list': () => this.regions.run.map((locationId) => ({ locationId })),
    'tasks locations list': () => this.#otherRegions(),
    'scheduler locations list': () => this.#otherRegions(),
    'firestore locations list': () => this.#otherRegions(),

    'storage buckets list': () => [...this.buckets.keys()].map((name) => ({ name })),
    'storage buckets create': ({ operands: [url = ''] }) => {
      const name = new URL(url).host;
      need(!this.buckets.has(name), 'HTTPError 409: You already own this bucket.');
      this.buckets.set(name, new Map());
    },
    'storage buckets update': ({ operands }) => void this.#object(operands[0]),
    'storage buckets add-iam-policy-binding': ({ operands, flags }) => {
      this.#object(operands[0]);
      this.bucketGrants.add(this.#member(flags));
    },
    'storage cat': ({ operands }) => {
      const { bucket, path } = this.#object(operands[0]);
      return need(bucket.get(path), NO_OBJECT);
    },
    'storage cp': ({ operands, input }) => {
      const { bucket, path } = this.#object(operands[1]);
      bucket.set(path, need(operands[0] === '-' && input, 'Nothing to copy.'));
    },
    'storage rm': ({ operands: [url = ''], flags }) => {
      const { bucket, path } = this.#object(url);
      if (path) return void need(bucket.delete(path), NO_OBJECT);
      need('recursive' in flags && this.buckets.delete(new URL(url).host), 'A bucket needs --recursive.');
      return this.bucketGrants.clear();
    },

    'iam service-accounts list': () => [...this.accounts].map((email) => ({ email })),
    'iam service-accounts create': ({ operands: [name] }) => {
      const email = `${name}@${PROJECT_ID}.iam.gserviceaccount.com`;
      need(!this.accounts.has(email), 'Service account already exists within project.');
      this.accounts.add(email);
    },
    'iam service-accounts delete': ({ operands: [email = ''] }) =>
      void need(this.accounts.delete(email), 'NOT_FOUND'),
    'projects get-iam-policy': () => ({
      bindings: [...this.grants]
        .map((grant) => grant.split(' '))
        .map(([role, member]) => ({ role, members: [member] })),
    }),
    'projects add-iam-policy-binding': ({ flags }) =>
      void this.grants.add(`${flags.role} ${this.#member(flags)}`),
    'projects remove-iam-policy-binding': ({ flags }) =>
      void need(this.grants.delete(`${flags.role} ${flags.member}`), 'Policy binding not found!'),

    'builds list': () =>
      this.builds.filter(({ polls }) => polls > 0).map((build) => ({ ...build, status: 'WORKING' })),
    'builds submit': (call) => {
      this.#object(call.flags['gcs-source-staging-dir']);
      const { id } = submitBuild(
        this,
        call.operands[0] ?? '',
        call.flags,
        this.buildFault?.(call) || undefined,
      );
      return { id, status: 'QUEUED', logUrl: `https://console.test/builds/${id}` };
    },
    'builds describe': ({ operands }) => {
      const build = need(
        this.builds.find(({ id }) => id === operands[0]),
        'NOT_FOUND',
      );
      return build.polls-- > 0 ? { id: build.id, status: 'WORKING' } : build;
    },
    'logging read': ({ operands: [filter = ''] }) =>
      this.builds
        .flatMap(({ id, log }) => (filter.includes(`"${id}"`) ? log : []))
        .map((textPayload) => ({ textPayload }))
        .reverse(),

    'secrets versions list': ({ operands: [id = ''] }) =>
      this.#versions(id).map(({ state }, index) => ({
        name: `projects/${PROJECT_NUMBER}/secrets/${id}/versions/${index + 1}`,
        state,
      })),
    'secrets versions add': ({ operands: [id = ''], input }) => ({
      name: String(this.#versions(id).push({ value: need(input, 'The value is empty.'), state: 'ENABLED' })),
    }),
    'secrets versions access': ({ operands: [version = ''], flags }) =>
      this.secret(flags.secret ?? '', version),

    'firestore databases list': () =>
      this.database ? [{ name: `projects/${PROJECT_ID}/databases/repokeeper` }] : [],
    'firestore databases update': () => {
      need(this.database, 'NOT_FOUND').isProtected = false;
    },
    'firestore databases delete': () => {
      need(
        !need(this.database, 'NOT_FOUND').isProtected,
        'FAILED_PRECONDITION: Delete protection is enabled.',
      );
      this.database = undefined;
    },
    'scheduler jobs run': () => void need(this.running, 'NOT_FOUND: Job not found.'),
    'run services describe': () => ({
      status: { url: need(this.running && this.webhookUrl, 'Cannot find service.') },
    }),
  };

  readonly run = async (args: string[], input?: string): Promise<ProgramResult> => {
    const command = Object.keys(this.#handlers).find((name) => `${args.join(' ')} `.startsWith(`${name} `));
    if (!command) throw new Error(`The stand-in does not know: gcloud ${args.join(' ')}`);
    const rest = args.slice(command.split(' ').length);
    const flags = Object.fromEntries(
      rest
        .flatMap((word) => [...word.matchAll(/^--([\w-]+)=?(.*)$/g)])
        .map(([, name = '', value = '']) => [name, value]),
    );
    const call = { command, args, operands: rest.filter((word) => !word.startsWith('--')), flags, input };
    this.calls.push(call);
    try {
      return { exitCode: 0, stdout: this.#answer(call), stderr: '' };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return {
        exitCode: 1,
        stdout: '',
        stderr: `ERROR: (gcloud.${command.replaceAll(' ', '.')}) ${error.message}\n`,
      };
    }
  };

  #answer(call: GcloudCall): string {
    const [group = ''] = call.args;
    function refuseIf(message: string | false | void) {
      if (message) throw new Refusal(message);
    }
    refuseIf(this.before?.(call));
    need('quiet' in call.flags, 'This prompt could not be answered.');
    need(group === 'auth' || call.flags.project === PROJECT_ID, 'PERMISSION_DENIED: (or it may not exist)');
    const api = GROUP_APIS[group];
    need(!api || this.apis.has(`${api}.googleapis.com`), `SERVICE_DISABLED: ${api}.googleapis.com`);
    const missing = missingPermission(this.roles, call.command);
    need(!missing, `PERMISSION_DENIED: Permission '${missing}' denied.`);
    const answer = this.#handlers[call.command]?.(call) ?? '';
    refuseIf(this.after?.(call));
    if (typeof answer === 'string') return answer;
    return call.flags.format === 'json' ? JSON.stringify(answer) : 'A table for people.\n';
  }

  #otherRegions() {
    return this.regions.other.map((locationId) => ({ locationId }));
  }

  #object(url = '') {
    const { host, pathname } = new URL(url);
    return { bucket: need(this.buckets.get(host), `gs://${host} not found: 404.`), path: pathname.slice(1) };
  }

  #versions(id: string) {
    return need(this.secrets.get(id), `NOT_FOUND: Secret [${id}] not found.`);
  }

  #member({ member = '', condition }: Record<string, string>): string {
    need(condition, 'A policy with conditions needs --condition.');
    need(
      this.accounts.has(member.replace('serviceAccount:', '')),
      `Service account ${member} does not exist.`,
    );
    return member;
  }
}
