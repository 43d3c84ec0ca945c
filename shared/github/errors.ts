/** Sorts GitHub's errors by what they mean for the job that met them. */
import {
  DeferredError,
  GoneError,
  LockedError,
  messageOf,
  PermanentError,
  recoverIf,
} from '../core/errors.ts';
import { MINUTE_MS, SECOND_MS } from '../core/time.ts';

type Headers = Record<string, string | number | undefined>;

interface RequestFailure {
  status: number;
  request?: { url?: string };
  response?: { headers: Headers };
}

/** GitHub throttles with 403 and 422 as well as 429, and then only its words tell. */
const THROTTLED = /rate limit|submitted too quickly|"code":"abuse"|abuse detection/i;
/** A missing permission, or a pull request whose branch is gone. */
const NOT_PERMITTED = /not accessible by|must have \w+ (access|rights)|state cannot be changed/i;

/** The wait that GitHub asks for, in the order its documentation gives. */
function rateLimited(headers: Headers, nowMs: number): DeferredError {
  let waitMs = MINUTE_MS;
  if (Number(headers['retry-after']) > 0) waitMs = Number(headers['retry-after']) * SECOND_MS;
  else if (headers['x-ratelimit-remaining'] === '0' && headers['x-ratelimit-reset']) {
    waitMs = Math.max(SECOND_MS, Number(headers['x-ratelimit-reset']) * SECOND_MS - nowMs);
  }
  return new DeferredError(
    'rate-limit',
    `GitHub's rate limit was reached; it asks to wait ${Math.ceil(waitMs / SECOND_MS)} s.`,
    waitMs,
  );
}

function isThrottled(status: number, headers: Headers, words: string): boolean {
  if (status === 403 && (headers['retry-after'] || headers['x-ratelimit-remaining'] === '0')) return true;
  return status === 429 || ((status === 403 || status === 422) && THROTTLED.test(words));
}

function errorFor({ status, request }: RequestFailure, message: string): Error {
  if (status >= 500 || status === 408) return new DeferredError('outage', message);
  // Wrong credentials fail every item alike. Parking them all would outlast the operator's fix.
  if (status === 401)
    return new DeferredError('configuration', `${message}. Check the token, or the App's id and key.`);
  if (status === 403 && /is locked/i.test(message)) return new LockedError(message);
  if (status === 410 || (status === 403 && /was archived/i.test(message))) return new GoneError(message);
  if (status === 404 && request?.url?.endsWith('/access_tokens'))
    return new GoneError(`The App is no longer installed there. ${message}`);
  if (NOT_PERMITTED.test(message)) return new PermanentError(message);
  // A refusal that we do not know may be transient, so it counts as one failed attempt and is retried.
  return new Error(message);
}

export function sortGitHubError(error: unknown, route: string, nowMs: number): Error {
  // The request for a token runs inside the one that needs it, and its error is sorted already.
  if (error instanceof DeferredError || error instanceof GoneError) return error;
  const failure = error as RequestFailure;
  const { status, response } = failure;
  const words = messageOf(error);
  if (!response) return new DeferredError('outage', `GitHub did not answer ${route}: ${words}`);
  // It gets no status, so that no caller takes a throttled 403 or 422 for a refusal of what it sent.
  if (isThrottled(status, response.headers, words)) return rateLimited(response.headers, nowMs);
  const sorted = errorFor(failure, `GitHub answered ${status} to ${route}: ${words.slice(0, 500)}`);
  // The original holds the credentials, so only the status is kept. Not as `status`: Octokit's paging
  // turns an error whose `status` is 409 into an empty list.
  return Object.assign(sorted, { gitHubStatus: status });
}

/** GraphQL reports throttling and outages inside a 200. Its other errors are left to the caller. */
export function transientGraphqlError(
  { data, headers }: { data: unknown; headers: Headers },
  nowMs: number,
): DeferredError | undefined {
  const { errors = [] } = data as { errors?: { type?: string; message?: string }[] };
  if (errors.some(({ type, message = '' }) => type?.startsWith('RATE_LIMIT') || THROTTLED.test(message)))
    return rateLimited(headers, nowMs);
  const outage = errors.find(({ message }) => message?.startsWith('Something went wrong'));
  return outage && new DeferredError('outage', `GitHub could not answer a query: ${outage.message}`);
}

/** The status that GitHub answered with. Undefined for a rate limit, and for any error that is not GitHub's. */
export function statusOf(error: unknown): number | undefined {
  return (error as { gitHubStatus?: number } | undefined)?.gitHubStatus;
}

/** GitHub understood the request and said no: not an outage, a rate limit or an item that is gone. */
export function isRefusal(error: unknown): boolean {
  if (error instanceof DeferredError || error instanceof GoneError) return false;
  return statusOf(error) !== undefined || (error instanceof Error && error.name === 'GraphqlResponseError');
}

/** For `catch`: a refusal with one of these statuses, or with none named any refusal, gives `fallback`. */
export function ifRefused<Fallback>(fallback: Fallback, ...statuses: number[]) {
  const hasStatus = (error: unknown) => statuses.length === 0 || statuses.includes(statusOf(error) ?? 0);
  return recoverIf((error) => isRefusal(error) && hasStatus(error), fallback);
}

export function orUndefinedIfMissing<Value>(request: Promise<Value>): Promise<Value | undefined> {
  return request.catch(ifRefused(undefined, 404));
}
