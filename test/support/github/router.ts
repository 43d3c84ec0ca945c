import { canSee, holds, isGranted, type Auth, type Caller } from './auth.ts';
import { found, HttpError, type Answer } from './http.ts';
import { isPullRequest, sameName, type Item, type PullRequest, type Repository } from './model.ts';
import type { PullActions } from './pull-actions.ts';
import { WRITERS } from './world.ts';

/** `app` is the App's JWT; `items` is `issues` or `pull_requests`, whichever the item is; the rest are permissions. */
export type Access = 'anyone' | 'app' | 'installation' | 'user' | 'metadata' | 'items' | (string & {});

export interface Route {
  /** The operation's id in GitHub's OpenAPI description. */
  operation: string;
  method: string;
  template: string;
  pattern: RegExp;
  access: Access;
  handle: (call: Call) => Answer | Promise<Answer>;
}

export function route(operation: string, endpoint: string, access: Access, handle: Route['handle']): Route {
  const [method = '', template = ''] = endpoint.split(' ');
  const source = template.replace(/\{(\w+)\}/g, (_, name: string) => {
    // With no path, GitHub lists the top folder.
    if (name === 'path') return '?(?<path>.*)';
    if (/_(id|number)$/.test(name)) return `(?<${name}>\\d+)`;
    return `(?<${name}>${['ref', 'branch', 'basehead'].includes(name) ? '.+' : '[^/]+'})`;
  });
  return { operation, method, template, pattern: new RegExp(`^${source}$`), access, handle };
}

interface CallInput {
  github: PullActions;
  auth: Auth;
  caller: Caller;
  method: string;
  url: URL;
  /** The path below the API's root, with the repository given by name. */
  path: string;
  params: Record<string, string>;
  accept: string;
  body: unknown;
}

/** One request as a route sees it. Its getters refuse as GitHub does when the thing is gone or read-only. */
export class Call {
  readonly github: PullActions;
  readonly auth: Auth;
  readonly caller: Caller;
  readonly url: URL;
  readonly accept: string;
  readonly body: unknown;
  readonly #input: CallInput;

  constructor(input: CallInput) {
    this.#input = input;
    this.github = input.github;
    this.auth = input.auth;
    this.caller = input.caller;
    this.url = input.url;
    this.accept = input.accept;
    this.body = input.body;
  }

  param(name: string): string {
    return decodeURIComponent(this.#input.params[name] ?? '');
  }

  get repository(): Repository {
    const name = `${this.param('owner')}/${this.param('repo')}`;
    const repository = found(this.github.findRepository(name));
    found(canSee(this.github, this.caller, repository));
    if (sameName(repository.fullName, name)) return repository;
    throw this.#moved(this.#input.path.replace(/^\/repos\/[^/]+\/[^/]+/, `/repositories/${repository.id}`));
  }

  get item(): Item {
    const item = found(this.repository.items.get(this.#number));
    if (item.deleted) throw new HttpError(410, 'This issue was deleted');
    if (!item.pull && !item.repository.hasIssues)
      throw new HttpError(410, 'Issues are disabled for this repo');
    if (!item.transferredTo) return item;
    const { repository, number } = item.transferredTo;
    found(canSee(this.github, this.caller, repository));
    throw this.#moved(
      this.#input.path.replace(/^.*?\/issues\/\d+/, `/repos/${repository.fullName}/issues/${number}`),
    );
  }

  get unlockedItem(): Item {
    if (this.item.locked) throw new HttpError(403, 'Unable to create comment because issue is locked.');
    return this.item;
  }

  get pullRequest(): PullRequest {
    const item = this.repository.items.get(this.#number);
    return found(item && isPullRequest(item) && item);
  }

  /** Leaves out what is too new to be listed. */
  listed<T extends { listedAtMs: number }>(rows: T[]): T[] {
    return rows.filter((row) => row.listedAtMs <= this.github.now());
  }

  authorize(access: Access): void {
    const { caller, github } = this;
    if (access === 'anyone') return;
    if (access === 'app' || caller.kind === 'app') {
      if (access === caller.kind) return;
      throw new HttpError(
        401,
        access === 'app' ? 'A JSON web token could not be decoded' : 'Bad credentials',
      );
    }
    const isWrite = this.#input.method !== 'GET';
    const needsKind = access === 'installation' || access === 'user';
    if (caller.kind === 'anonymous' && (isWrite || needsKind))
      throw new HttpError(401, 'Requires authentication');
    const refusal = () => new HttpError(403, 'Resource not accessible by integration');
    if (needsKind) {
      if (access === caller.kind) return;
      throw refusal();
    }
    const { repository } = this;
    if (isWrite && repository.archived) throw new HttpError(403, 'Repository was archived so is read-only.');
    if (!isWrite && !repository.private) return;
    if (caller.kind !== 'installation') {
      if (!isWrite || [...WRITERS, 'triage'].includes(github.roleOf(repository, caller.login))) return;
      throw new HttpError(403, 'Resource not accessible by personal access token');
    }
    const item = repository.items.get(this.#number);
    const forItem = item ? [item.pull ? 'pull_requests' : 'issues'] : ['issues', 'pull_requests'];
    const names = access === 'items' ? forItem : [access];
    const allowed = names.some((name) => holds(caller.permissions, name, isWrite ? 'write' : 'read'));
    if (!allowed || !isGranted(github, caller, repository)) throw refusal();
  }

  get #number(): number {
    return Number(this.param('issue_number') || this.param('pull_number'));
  }

  #moved(path: string): HttpError {
    const location = this.github.apiUrl + path + this.url.search;
    return new HttpError(301, 'Moved Permanently', { location }, { url: location });
  }
}
