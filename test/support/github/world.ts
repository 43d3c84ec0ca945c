import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { History, type Changes } from './history.ts';
import {
  isPullRequest,
  sameName,
  timestamp,
  type Installation,
  type Item,
  type Label,
  type Permissions,
  type PullRequest,
  type Repository,
  type Role,
} from './model.ts';

export const MAINTAINER = 'maintainer';
export const WRITERS: Role[] = ['admin', 'maintain', 'write'];

/** An item, or its number in the default repository. */
export type ItemRef = Item | number;

export interface NewRepository {
  owner?: string;
  name?: string;
  /** A work tree or a bare repository. Commits made there later are seen too. */
  gitDirectory?: string;
  defaultBranch?: string;
  files?: Changes;
  labels?: (string | { name: string; description?: string; color?: string })[];
  /** Private unless told otherwise, so that a forgotten token fails. */
  private?: boolean;
  /** Nothing was ever pushed to it. */
  isEmpty?: boolean;
}

let appKey: string | undefined;

/** The App, its installations and their repositories. */
export class World {
  apiUrl = 'https://api.github.test';
  serverUrl = 'https://github.test';
  readonly appId = 4242;
  readonly appOwner = 'acme';
  readonly appSlug = 'repokeeper';
  readonly botLogin = 'repokeeper[bot]';
  readonly webhookSecret = randomBytes(20).toString('hex');
  /** Acts as `maintainer`. */
  readonly personalToken = `ghp_${randomBytes(18).toString('hex')}`;
  readonly appPermissions: Permissions = {
    metadata: 'read',
    contents: 'read',
    checks: 'write',
    merge_queues: 'read',
    issues: 'write',
    pull_requests: 'write',
  };
  appEvents = [
    'issues',
    'issue_comment',
    'merge_group',
    'pull_request',
    'pull_request_review',
    'pull_request_review_comment',
  ];
  readonly installationId: number;
  readonly installations: Installation[] = [];
  readonly repositories: Repository[] = [];
  readonly now: () => number;
  /** Every name a repository has had, in lower case. */
  protected readonly names = new Map<string, Repository>();
  readonly #userIds = new Map<string, number>();
  readonly #associations = new Map<string, string>();
  #lastId = 1000;

  constructor(options: { now?: () => number } = {}) {
    this.now = options.now ?? (() => Date.now());
    this.installationId = this.install(this.appOwner).id;
  }

  get privateKey(): string {
    appKey ??= generateKeyPairSync('rsa', { modulusLength: 2048 })
      .privateKey.export({ type: 'pkcs1', format: 'pem' })
      .toString();
    return appKey;
  }

  /** The default repository: the first one created, or else a new `acme/widgets`. */
  get repository(): Repository {
    return this.repositories[0] ?? this.createRepository();
  }

  nextId(): number {
    return ++this.#lastId;
  }

  timestamp(): string {
    return timestamp(this.now());
  }

  userId(login: string): number {
    const id = this.#userIds.get(login) ?? this.nextId();
    this.#userIds.set(login, id);
    return id;
  }

  install(owner: string): Installation {
    const existing = this.installations.find((installation) => sameName(installation.owner, owner));
    if (existing) return existing;
    const permissions = { ...this.appPermissions };
    const installation = {
      id: this.nextId(),
      owner,
      permissions,
      createdAt: this.timestamp(),
      suspended: false,
    };
    this.installations.push(installation);
    return installation;
  }

  installationOf(repository: Repository): Installation | undefined {
    return repository.installed ? this.install(repository.owner) : undefined;
  }

  /** Asking again for a name that is taken starts that repository afresh, provided it has no items yet. */
  createRepository(input: NewRepository = {}): Repository {
    const { owner = this.appOwner, name = 'widgets' } = input;
    const fullName = `${owner}/${name}`;
    const existing = this.repositories.find((repository) => sameName(repository.fullName, fullName));
    if (existing?.items.size) throw new Error(`${fullName} exists already and has items`);
    existing?.history.remove();
    const history = new History(input.gitDirectory, input.defaultBranch);
    const repository: Repository = Object.assign(existing ?? {}, {
      id: existing?.id ?? this.nextId(),
      owner,
      name,
      fullName,
      defaultBranch: history.defaultBranch,
      private: input.private ?? true,
      archived: false,
      hasIssues: true,
      hasPullRequests: true,
      installed: true,
      createdAt: this.timestamp(),
      history,
      labels: [],
      roles: new Map<string, Role>([[MAINTAINER, 'admin']]),
      items: new Map(),
      lastNumber: 0,
      checkRuns: [],
    });
    if (!existing) this.repositories.push(repository);
    this.names.set(fullName.toLowerCase(), repository);
    this.install(owner);
    for (const label of input.labels ?? []) {
      this.ensureLabel(repository, typeof label === 'string' ? { name: label } : label);
    }
    if (!input.isEmpty)
      this.setFiles(input.files ?? (history.source ? {} : { 'README.md': `# ${name}\n` }), repository);
    return repository;
  }

  /** Also finds a repository by a name it no longer has. */
  findRepository(fullName: string): Repository | undefined {
    if (this.repositories.length === 0 && sameName(fullName, 'acme/widgets')) return this.repository;
    return this.names.get(fullName.toLowerCase());
  }

  setFile(path: string, content: Changes[string], repository?: Repository): Repository {
    return this.setFiles({ [path]: content }, repository);
  }

  /** Commits to the default branch; over a git directory, only the contents endpoint sees the change. */
  setFiles(changes: Changes, repository = this.repository): Repository {
    const { history } = repository;
    if (history.source) {
      for (const [path, content] of Object.entries(changes)) {
        history.overlay.set(path, content === null ? null : Buffer.from(content));
      }
      return repository;
    }
    const parents = history.head ? [history.head] : [];
    const commit = history.commit({
      parents,
      changes,
      message: 'Update',
      author: MAINTAINER,
      atMs: this.now(),
    });
    history.setRef(`refs/heads/${repository.defaultBranch}`, commit.sha);
    return repository;
  }

  /** For code under test that reads git without going through `listen()`. */
  gitDirectoryOf(repository = this.repository): string {
    return repository.history.directory();
  }

  setRole(repository: Repository, login: string, role: Role): void {
    repository.roles.set(login.toLowerCase(), role);
  }

  roleOf(repository: Repository, login: string): Role {
    return repository.roles.get(login.toLowerCase()) ?? 'read';
  }

  /** GitHub shows a private member as CONTRIBUTOR or lower, whatever their rights. */
  setAssociation(login: string, association: string): void {
    this.#associations.set(login, association);
  }

  associationOf(repository: Repository, login: string): string {
    const isMember = !['read', 'none'].includes(this.roleOf(repository, login));
    return this.#associations.get(login) ?? (isMember ? 'MEMBER' : 'NONE');
  }

  ensureLabel(repository: Repository, input: { name: string; description?: string; color?: string }): Label {
    const existing = repository.labels.find((label) => sameName(label.name, input.name));
    if (existing) return existing;
    const { name, color = 'ededed', description = null } = input;
    const label = { id: this.nextId(), name, color, description };
    repository.labels.push(label);
    return label;
  }

  item(ref: ItemRef, repository?: Repository): Item {
    if (typeof ref !== 'number') return ref;
    const item = (repository ?? this.repository).items.get(ref);
    if (!item) throw new Error(`No item #${ref}`);
    return item;
  }

  pullRequest(ref: ItemRef): PullRequest {
    const item = this.item(ref);
    if (!isPullRequest(item)) throw new Error(`#${item.number} is not a pull request`);
    return item;
  }

  itemsOf(repository = this.repository): Item[] {
    return [...repository.items.values()].filter((item) => !item.deleted && !item.transferredTo);
  }
}
