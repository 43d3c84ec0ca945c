/** What a Google Cloud project holds, as far as a deploy can tell. */
import type { terraformVariables } from '../../../infra/variables.ts';

export const PROJECT_ID = 'widgets-bot';
export const PROJECT_NUMBER = '123456789012';
export const BUCKET = `repokeeper-${PROJECT_NUMBER}`;

export type Variables = ReturnType<typeof terraformVariables>;
export type Service = NonNullable<Variables['service']>;

export interface Build {
  id: string;
  status: string;
  tags: string[];
  /** How many more times it is described as still at work. */
  polls: number;
  log: string[];
  results?: { images: { name: string; digest: string }[] };
}

/** gcloud exits with 1 and prints the message. */
export class Refusal extends Error {}

export function need<Value>(value: Value | undefined | false, otherwise: string): Value {
  if (!value) throw new Refusal(otherwise);
  return value;
}

export class ProjectState {
  account: string | undefined = 'maintainer@example.com';
  isLoginExpired = false;
  isBilled = true;
  /** The roles that `account` has on the project. */
  roles = ['roles/owner'];
  regions = { run: ['us-central1', 'europe-west1', 'africa-south1'], other: ['us-central1', 'europe-west1'] };

  readonly apis = new Set<string>();
  /** Objects by path, in buckets by name. */
  readonly buckets = new Map<string, Map<string, string>>();
  readonly accounts = new Set<string>();
  /** As `role member`. */
  readonly grants = new Set<string>();
  readonly bucketGrants = new Set<string>();
  readonly secrets = new Map<string, { value: string; state: string }[]>();
  database: { isProtected: boolean } | undefined;
  readonly images = new Set<string>();
  readonly builds: Build[] = [];
  /** The variables of the last full apply, while functions are running. */
  running: (Variables & { service: Service }) | undefined;
  readonly deletedQueues = new Set<string>();
  /** The text of every file that went to Cloud Build, by build and path. */
  readonly uploads: Record<string, string>[] = [];

  /** All that a deploy can leave behind, but the APIs. */
  contents(): unknown[] {
    const { buckets, accounts, grants, secrets, images, database, running } = this;
    return [
      ...buckets.keys(),
      ...accounts,
      ...grants,
      ...secrets.keys(),
      ...images,
      database,
      running,
    ].filter(Boolean);
  }

  secret(id: string, version: string): string {
    const found = need(this.secrets.get(id), `NOT_FOUND: Secret [${id}] not found.`)[Number(version) - 1];
    return need(
      found?.state === 'ENABLED' && found,
      `FAILED_PRECONDITION: ${id} has no enabled version ${version}.`,
    ).value;
  }

  /** The environment that the operator's settings and secrets give one function. */
  environmentOf(name: 'webhook' | 'job', service = this.running?.service): Record<string, string> {
    const { settings, secrets } = need(service, 'Nothing is running.');
    const values = Object.entries(secrets[name]).map(
      ([key, { id, version }]) => [key, this.secret(id, version)] as const,
    );
    return { ...settings[name], ...Object.fromEntries(values) };
  }
}
