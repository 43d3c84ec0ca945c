import { createHash } from 'node:crypto';
import { STATUS_CODES } from 'node:http';
import { Auth, canSee, holds, type Caller } from './auth.ts';
import { found, HttpError, type Answer } from './http.ts';
import { Limits, quotaHeaders, secondaryLimit } from './limits.ts';
import { PullActions } from './pull-actions.ts';
import { Call, type Route } from './router.ts';
import { ROUTES } from './routes/index.ts';
import { uploadPack, type WireAnswer, type WireRequest } from './server.ts';

export interface LoggedRequest {
  /** The OpenAPI operation id, `graphql`, `git`, or `unknown`. */
  operation: string;
  method: string;
  /** Below the API's root, without the query. */
  path: string;
  query: Record<string, string>;
  headers: WireRequest['headers'];
  body: unknown;
  atMs: number;
  /** 0 until answered. */
  status: number;
  caller: Caller | undefined;
  /** True once a write has taken effect, whatever the answer then said. */
  wrote: boolean;
}

export interface Exchange {
  request: LoggedRequest;
  route: Route | undefined;
  answer: Answer;
}

/** Told of every exchange that no injected fault has bent. The contract check listens here. */
export const exchangeObservers = new Set<(exchange: Exchange) => void>();

const GIT_PATH = /^\/([^/]+\/[^/]+?)(?:\.git)?\/(?:info\/refs|git-upload-pack)$/;
const ALIASES: Record<string, string> = {
  'get-repository': 'repos/get',
  'get-issue': 'issues/get',
  'update-issue': 'issues/update',
  'list-issues': 'issues/list-for-repo',
  timeline: 'issues/list-events-for-timeline',
  'get-pull': 'pulls/get',
  compare: 'repos/compare-commits-with-basehead',
  'compare-commits': 'repos/compare-commits-with-basehead',
  'list-pulls': 'pulls/list',
  'create-token': 'apps/create-installation-access-token',
  search: 'search/issues-and-pull-requests',
};

/** The path of a request: faults, credentials, rate limits, the route, conditional answers. */
export class Api extends PullActions {
  readonly routes = [...ROUTES];
  readonly auth = new Auth(this);
  readonly limits = new Limits(this.now);
  readonly requests: LoggedRequest[] = [];
  /** Runs before a request is served. Return an answer to replace it, or throw to break the connection. */
  onRequest: ((request: LoggedRequest) => Promise<Answer | void> | Answer | void) | undefined;
  /** Runs once a request has taken effect. Return an answer to replace it, or throw to lose it. */
  onResponse:
    | ((request: LoggedRequest, answer: Answer) => Promise<Answer | void> | Answer | void)
    | undefined;
  readonly #faults: { operation: string; stored: boolean; answer: Answer | 'cut' }[] = [];

  /** The requests that changed something. */
  get writes(): LoggedRequest[] {
    return this.requests.filter((request) => request.wrote);
  }

  requestsTo(operation: string): LoggedRequest[] {
    const id = this.#operationId(operation);
    return this.requests.filter((request) => request.operation === id);
  }

  /** `operation` is an OpenAPI id, its last part (`create-comment`), an alias, `graphql`, `git`, or `*` for any. */
  failNext(operation: string, status: number, headers: Record<string, string> = {}, message?: string): void {
    this.#addFault(
      operation,
      false,
      new HttpError(status, message ?? STATUS_CODES[status] ?? 'Error', headers),
    );
  }

  dropNextResponse(operation: string): void {
    this.#addFault(operation, true, new HttpError(502, 'Bad Gateway'));
  }

  /** The request takes effect, and the connection drops halfway through the answer's body. */
  cutNextResponse(operation: string): void {
    this.#faults.push({ operation: this.#operationId(operation), stored: true, answer: 'cut' });
  }

  /** With 0 seconds, the answer has no `retry-after`. */
  secondaryRateLimit(operation: string, retryAfterSeconds = 60, status: 403 | 429 = 403): void {
    this.#addFault(operation, false, secondaryLimit(retryAfterSeconds, status));
  }

  /** Comments and reviews made from now on stay out of every list for this long. */
  lagListings(ms: number): void {
    this.listingLagMs = ms;
  }

  protected async answer(wire: WireRequest): Promise<WireAnswer> {
    const path = this.#apiPath(wire.url);
    const route = this.routes.find(({ method, pattern }) => method === wire.method && pattern.test(path));
    const gitRepository = route ? undefined : GIT_PATH.exec(wire.url.pathname)?.[1];
    const request: LoggedRequest = {
      operation: route?.operation ?? (gitRepository ? 'git' : 'unknown'),
      method: wire.method,
      path: path || wire.url.pathname,
      query: Object.fromEntries(wire.url.searchParams),
      headers: wire.headers,
      body: gitRepository ? undefined : parseJson(wire.body.toString()),
      atMs: this.now(),
      status: 0,
      caller: undefined,
      wrote: false,
    };
    this.requests.push(request);
    let answer = (await this.onRequest?.(request)) ?? this.#takeFault(request);
    if (!answer) {
      answer = await answerOf(() =>
        gitRepository
          ? this.#serveGit(gitRepository, request, wire)
          : this.#serveRest(route, request, wire.url),
      );
      request.status = answer.status;
      if (!gitRepository) for (const observe of exchangeObservers) observe({ request, route, answer });
      answer = (await this.onResponse?.(request, answer)) ?? this.#takeFault(request, answer) ?? answer;
    }
    request.status = answer.status;
    const headers = { date: new Date(this.now()).toUTCString(), ...answer.headers };
    if (answer.body === undefined || Buffer.isBuffer(answer.body))
      return { ...answer, headers, body: answer.body };
    const type = { 'content-type': 'application/json; charset=utf-8' };
    return { ...answer, headers: { ...type, ...headers }, body: serialize(answer) };
  }

  async #serveRest(route: Route | undefined, request: LoggedRequest, url: URL): Promise<Answer> {
    const { headers, method, operation, path, body } = request;
    if (!headers['user-agent'])
      throw new HttpError(403, 'Please make sure your request has a User-Agent header');
    if (!['2022-11-28', '2026-03-10', undefined].includes(headers['x-github-api-version'])) {
      throw new HttpError(400, 'Unsupported API version');
    }
    const caller = (request.caller = this.auth.identify(headers.authorization));
    const quota = this.limits.quota(caller, operation);
    const answer = await answerOf(async () => {
      if (quota.used >= quota.limit) {
        const message = 'API rate limit exceeded.';
        if (operation !== 'graphql') throw new HttpError(403, message);
        return { status: 200, body: { errors: [{ type: 'RATE_LIMITED', message }] } };
      }
      quota.used++;
      if (body instanceof SyntaxError) throw new HttpError(400, 'Problems parsing JSON');
      const { pattern, access, handle } = found(route);
      const params = pattern.exec(path)?.groups ?? {};
      const accept = headers.accept ?? '';
      const call = new Call({
        github: this,
        auth: this.auth,
        caller,
        method,
        url,
        path,
        params,
        accept,
        body,
      });
      call.authorize(access);
      this.limits.admitCreation(caller, operation);
      const served = await handle(call);
      request.wrote = method !== 'GET' && path.startsWith('/repos/');
      return served;
    });
    if (method === 'GET' && answer.status === 200) {
      const content = Buffer.isBuffer(answer.body) ? answer.body : serialize(answer);
      const etag = `"${createHash('sha1').update(content).digest('hex')}"`;
      answer.headers = { ...answer.headers, etag: `W/${etag}` };
      if (headers['if-none-match']?.endsWith(etag)) {
        quota.used--;
        return { status: 304, headers: { etag: `W/${etag}`, ...quotaHeaders(quota) } };
      }
    }
    answer.headers = { ...quotaHeaders(quota), ...answer.headers };
    return answer;
  }

  #serveGit(fullName: string, request: LoggedRequest, wire: WireRequest): Promise<Answer> {
    const caller = (request.caller = this.auth.identify(wire.headers.authorization));
    const repository = this.findRepository(fullName);
    const isBasic = /^basic /i.test(wire.headers.authorization ?? '');
    if (caller.kind === 'anonymous' ? repository?.private !== false : !isBasic) {
      throw new HttpError(401, 'Authentication required', { 'www-authenticate': 'Basic realm="GitHub"' });
    }
    const { history } = found(repository && canSee(this, caller, repository) && repository);
    const mayRead = caller.kind !== 'installation' || holds(caller.permissions, 'contents', 'read');
    if (!mayRead || request.query.service === 'git-receive-pack') throw new HttpError(403, 'Access denied');
    return uploadPack(history.directory(), wire);
  }

  /** Empty for an address outside the API. `/repositories/{id}` is spelt as the repository's present name. */
  #apiPath(url: URL): string {
    const address = url.origin + url.pathname;
    if (address === `${this.serverUrl}/api/graphql`) return '/graphql';
    if (!address.startsWith(`${this.apiUrl}/`)) return '';
    return address.slice(this.apiUrl.length).replace(/^\/repositories\/(\d+)/, (_, id: string) => {
      return `/repos/${this.repositories.find((one) => one.id === Number(id))?.fullName ?? '-/-'}`;
    });
  }

  #operationId(name: string): string {
    if (name === '*' || name === 'git') return name;
    const ids = this.routes.map(({ operation }) => operation);
    const [id, other] = new Set(
      ids.filter((one) => one === (ALIASES[name] ?? name) || one.endsWith(`/${name}`)),
    );
    if (!id || other) throw new Error(`"${name}" names no single operation. They are: ${ids.join(', ')}`);
    return id;
  }

  #addFault(operation: string, stored: boolean, { answer }: HttpError): void {
    this.#faults.push({ operation: this.#operationId(operation), stored, answer });
  }

  #takeFault({ operation }: LoggedRequest, served?: Answer): Answer | undefined {
    const stored = served !== undefined;
    const index = this.#faults.findIndex(
      (one) => one.stored === stored && [operation, '*'].includes(one.operation),
    );
    const fault = index < 0 ? undefined : this.#faults.splice(index, 1)[0]?.answer;
    return fault === 'cut' ? served && { ...served, isCut: true } : fault;
  }
}

const serialized = new WeakMap<Answer, string>();

function serialize(answer: Answer): string {
  const text = serialized.get(answer) ?? JSON.stringify(answer.body);
  serialized.set(answer, text);
  return text;
}

function parseJson(text: string): unknown {
  try {
    return text ? JSON.parse(text) : undefined;
  } catch (error) {
    return error;
  }
}

async function answerOf(serve: () => Promise<Answer>): Promise<Answer> {
  try {
    return await serve();
  } catch (error) {
    if (error instanceof HttpError) return error.answer;
    throw error;
  }
}
