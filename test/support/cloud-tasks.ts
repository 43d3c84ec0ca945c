import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { promisify } from 'node:util';
import * as grpc from '@grpc/grpc-js';
import type { ServiceDefinition } from '@grpc/proto-loader';
import { OAuth2Client } from 'google-auth-library';
import { googleHttpServer } from './google-http.ts';
import { listPage, loadService, toMs, toSeconds } from './cloud-tasks-messages.ts';
import type { CloudTask, CreateTaskRequest, ListTasksRequest } from './cloud-tasks-messages.ts';
import { createGoogleIdentity, type GoogleIdentity } from './google-identity.ts';

const DAY_MS = 86_400_000;
const MAX_TASK_BYTES = 100_000;
const MAX_DRAINED_DISPATCHES = 10_000;
const QUEUE_PATH = /^projects\/([\w.:-]+)\/locations\/[\w-]+\/queues\/([A-Za-z0-9-]{1,100})$/;

export interface CloudTasksOptions {
  /** The queues that exist; by default, any. */
  queues?: string[];
  maxAttempts?: number;
  now?: () => number;
}

let service: ServiceDefinition | undefined;
let identity: GoogleIdentity | undefined;

function demand(condition: unknown, details: string, code = grpc.status.INVALID_ARGUMENT): asserts condition {
  if (!condition) throw Object.assign(new Error(details), { code, details });
}

/** Cloud Tasks over gRPC on loopback. Nothing is dispatched until `drain`, so a test decides when work runs. */
export class CloudTasks {
  port = 0;
  /** Serves the instance's metadata. */
  httpHost = '';
  /** Serves `certificates` as Google's certs endpoint does. */
  certsUrl = '';
  readonly accessToken = randomBytes(16).toString('hex');
  readonly tasks: CloudTask[] = [];
  /** Every `createTask` call, refused ones too. */
  createCalls = 0;
  readonly #options: CloudTasksOptions;
  readonly #now: () => number;
  readonly #names = new Set<string>();
  readonly #faults: { code: grpc.status | 'hang'; stored: boolean }[] = [];
  readonly #server = new grpc.Server();
  readonly #httpServer = googleHttpServer(this);

  constructor(options: CloudTasksOptions) {
    this.#options = options;
    this.#now = options.now ?? (() => Date.now());
  }

  get certificates(): Record<string, string> {
    return (identity ??= createGoogleIdentity()).certificates;
  }

  get pending(): CloudTask[] {
    return this.tasks.filter(({ state }) => state === 'pending');
  }

  /** For `new CloudTasksClient(...)`: loopback, and no look-up of credentials. */
  clientOptions(projectId = 'test-project') {
    const authClient = new OAuth2Client();
    authClient.setCredentials({ access_token: 'owner', expiry_date: Date.now() + DAY_MS });
    const sslCreds = grpc.credentials.createInsecure();
    return { apiEndpoint: '127.0.0.1', port: this.port, sslCreds, projectId, authClient };
  }

  /** A token as Cloud Tasks or Cloud Scheduler would send it. */
  idToken(...args: Parameters<GoogleIdentity['idToken']>): string {
    return (identity ??= createGoogleIdentity()).idToken(...args);
  }

  /** With `stored`, the task is created although the caller is told otherwise. */
  failNextCreate(code = grpc.status.UNAVAILABLE, { stored = false } = {}): void {
    this.#faults.push({ code, stored });
  }

  hangNextCreate({ stored = false } = {}): void {
    this.#faults.push({ code: 'hang', stored });
  }

  /**
   * Dispatches until nothing is due, retrying with no back-off. `includeDelayed` takes future tasks too, earliest
   * first; `onDelay` is told the time each was due, so that a test can move its clock there.
   */
  async drain(
    options: { includeDelayed?: boolean; concurrency?: number; onDelay?: (dueMs: number) => void } = {},
  ) {
    const { includeDelayed = false, concurrency = 1, onDelay } = options;
    for (let dispatched = 0; dispatched < MAX_DRAINED_DISPATCHES;) {
      const waiting = this.pending.sort((a, b) => a.scheduleTimeMs - b.scheduleTimeMs);
      const batch = waiting.filter((task) => task.scheduleTimeMs <= this.#now()).slice(0, concurrency);
      if (batch.length === 0) {
        if (!includeDelayed || !waiting[0]) return;
        onDelay?.(waiting[0].scheduleTimeMs);
        batch.push(waiting[0]);
      }
      await Promise.all(batch.map((task) => this.dispatch(task)));
      dispatched += batch.length;
    }
    throw new Error('The queue never empties: some task keeps enqueueing another.');
  }

  /** One attempt. Delivery is at least once, so a test may also repeat a task that is running or done. */
  async dispatch(task: CloudTask): Promise<number> {
    task.state = 'running';
    const attempt: CloudTask['lastAttempt'] = (task.lastAttempt = { dispatchedMs: this.#now() });
    const headers = new Headers(task.headers);
    headers.set('user-agent', 'Google-Cloud-Tasks');
    headers.set('x-cloudtasks-queuename', task.queue);
    headers.set('x-cloudtasks-taskname', task.id);
    headers.set('x-cloudtasks-tasketa', String(task.scheduleTimeMs / 1000));
    headers.set('x-cloudtasks-taskretrycount', String(task.statuses.length));
    headers.set(
      'x-cloudtasks-taskexecutioncount',
      String(task.statuses.filter((one) => one && one < 500).length),
    );
    if (task.oidc)
      headers.set('authorization', `Bearer ${this.idToken(task.oidc.email, task.oidc.audience)}`);
    const signal = AbortSignal.timeout(task.dispatchDeadlineMs);
    // Given bytes, fetch adds no Content-Type, and neither does Cloud Tasks.
    const body = task.body ? Buffer.from(task.body) : undefined;
    const status = await fetch(task.url, { method: task.method, headers, body, signal, redirect: 'manual' })
      .then((response) => response.arrayBuffer().then(() => response.status))
      .catch(() => 0);
    attempt.answeredMs = this.#now();
    task.statuses.push(status);
    if (task.statuses.some((one) => one >= 200 && one < 300)) task.state = 'done';
    else task.state = task.statuses.length < (this.#options.maxAttempts ?? 5) ? 'pending' : 'exhausted';
    return status;
  }

  async start(): Promise<this> {
    const createTask: grpc.handleUnaryCall<CreateTaskRequest, object> = ({ request }, answer) => {
      this.#serve(request).then((created) => answer(null, created), answer);
    };
    const listTasks: grpc.handleUnaryCall<ListTasksRequest, object> = ({ request }, answer) => {
      try {
        answer(null, listPage(this.tasks, this.#queueOf(request.parent).queue, request));
      } catch (error) {
        answer(error as grpc.ServiceError);
      }
    };
    this.#server.addService((service ??= loadService()), { createTask, listTasks });
    const bind = promisify(this.#server.bindAsync.bind(this.#server));
    this.port = await bind('127.0.0.1:0', grpc.ServerCredentials.createInsecure());
    await once(this.#httpServer.listen(0, '127.0.0.1'), 'listening');
    this.httpHost = `127.0.0.1:${(this.#httpServer.address() as AddressInfo).port}`;
    this.certsUrl = `http://${this.httpHost}/oauth2/v1/certs`;
    return this;
  }

  async stop(): Promise<void> {
    this.#server.forceShutdown();
    this.#httpServer.close().closeAllConnections();
    await once(this.#httpServer, 'close');
  }

  async #serve(request: CreateTaskRequest): Promise<object> {
    this.createCalls++;
    const fault = this.#faults.shift();
    if (!fault) return this.#create(request);
    if (fault.stored) this.#create(request);
    demand(fault.code === 'hang', 'The service failed.', fault.code as grpc.status);
    return new Promise(() => {});
  }

  #queueOf(parent = '') {
    const [, project, queue] = QUEUE_PATH.exec(parent) ?? [];
    demand(queue, `Invalid queue name "${parent}".`);
    demand(this.#options.queues?.includes(queue) ?? true, 'Queue does not exist.', grpc.status.NOT_FOUND);
    return { project, queue };
  }

  #create({ parent = '', task = {} }: CreateTaskRequest): object {
    const { project, queue } = this.#queueOf(parent);
    const name = task.name || `${parent}/tasks/${randomBytes(8).readBigUInt64BE()}`;
    const id = name.slice(`${parent}/tasks/`.length);
    demand(name.startsWith(`${parent}/tasks/`) && /^[\w-]{1,500}$/.test(id), `Invalid task name "${name}".`);
    const {
      url = '',
      httpMethod: method = 'POST',
      headers = {},
      body = '',
      oidcToken,
    } = task.httpRequest ?? {};
    demand(
      /^http:\/\/127\.0\.0\.1:\d+(\/|$)/.test(url),
      `This stand-in dispatches to loopback only, not "${url}".`,
    );
    demand(body.length === 0 || ['POST', 'PUT', 'PATCH'].includes(method), `A ${method} task takes no body.`);
    demand(body.length <= MAX_TASK_BYTES, 'Task size too large.');
    const scheduleTimeMs = Math.max(toMs(task.scheduleTime ?? {}), this.#now());
    demand(
      scheduleTimeMs <= this.#now() + 30 * DAY_MS,
      'Schedule time must be no more than 720h in the future.',
    );
    const dispatchDeadlineMs = toMs(task.dispatchDeadline ?? { seconds: 600 });
    demand(
      dispatchDeadlineMs >= 15_000 && dispatchDeadlineMs <= 1_800_000,
      'Deadline must be within [15s, 30m].',
    );
    const oidc = oidcToken && {
      email: oidcToken.serviceAccountEmail ?? '',
      audience: oidcToken.audience || url,
    };
    const isOurs = oidc?.email.endsWith(`@${project}.iam.gserviceaccount.com`) ?? true;
    demand(
      isOurs,
      `The service account must be in the queue's project, ${project}.`,
      grpc.status.PERMISSION_DENIED,
    );
    demand(!this.#names.has(name), 'Requested entity already exists', grpc.status.ALREADY_EXISTS);
    this.#names.add(name);
    const request = { url, method, headers, body: body.toString(), oidc, createTimeMs: this.#now() };
    this.tasks.push({
      id,
      queue,
      ...request,
      scheduleTimeMs,
      dispatchDeadlineMs,
      statuses: [],
      state: 'pending',
    });
    return { name, scheduleTime: toSeconds(scheduleTimeMs) };
  }
}

export function startCloudTasks(options: CloudTasksOptions = {}): Promise<CloudTasks> {
  return new CloudTasks(options).start();
}
