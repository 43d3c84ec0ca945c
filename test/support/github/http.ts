import * as v from 'valibot';
import type { Json } from './model.ts';

export interface Answer {
  status: number;
  headers?: Record<string, string>;
  /** Sent as JSON, unless it is a Buffer. */
  body?: unknown;
  /** The connection drops halfway through the body. */
  isCut?: boolean;
}

export class HttpError extends Error {
  readonly answer: Answer;

  constructor(status: number, message: string, headers: Record<string, string> = {}, extra: Json = {}) {
    super(extra.errors ? `${message}: ${JSON.stringify(extra.errors)}` : message);
    const body = {
      message,
      ...extra,
      documentation_url: 'https://docs.github.com/rest',
      status: String(status),
    };
    this.answer = { status, headers, body };
  }
}

export function validationFailed(error: string | Json): HttpError {
  const message = typeof error === 'string' ? 'Unprocessable Entity' : 'Validation Failed';
  return new HttpError(422, message, {}, { errors: [error] });
}

export function found<T>(value: T | undefined | null | false): T {
  if (value === undefined || value === null || value === false) throw new HttpError(404, 'Not Found');
  return value;
}

export function ok(body: unknown): Answer {
  return { status: 200, body };
}

export function parseBody<S extends v.GenericSchema>(schema: S, body: unknown): v.InferOutput<S> {
  const result = v.safeParse(schema, body ?? {});
  if (result.success) return result.output;
  throw new HttpError(422, `Invalid request.\n\n${v.summarize(result.issues)}`);
}

/** The reviews endpoint gives its errors as plain strings. */
export function checkedText(body: string, style?: 'plain'): string {
  const isTooLong = body.length > 65_536 && Array.from(body).length > 65_536;
  if (!isTooLong && body.trim() !== '') return body;
  const message = isTooLong ? 'Body is too long (maximum is 65536 characters)' : 'Body cannot be blank';
  throw validationFailed(
    style ? message : { resource: 'IssueComment', code: 'unprocessable', field: 'data', message },
  );
}

export function choice<const T extends string>(
  url: URL,
  name: string,
  allowed: readonly T[],
  fallback: T,
): T {
  const value = url.searchParams.get(name) ?? fallback;
  const chosen = allowed.find((one) => one === value);
  if (!chosen) throw validationFailed({ resource: 'Request', field: name, code: 'invalid', value });
  return chosen;
}

export function timeParameter(url: URL, name: string): number | undefined {
  const value = url.searchParams.get(name);
  if (value === null) return undefined;
  if (!/^\d{4}-\d\d-\d\d/.test(value) || Number.isNaN(Date.parse(value))) {
    throw new HttpError(422, `The ${name} parameter needs to be in ISO 8601 format: YYYY-MM-DDTHH:MM:SSZ`);
  }
  return Date.parse(value);
}

/** Applies `since`, `sort` and `direction`. */
export function ordered<T extends { id: number; createdAt: string; updatedAt: string }>(
  url: URL,
  rows: T[],
  defaultDirection: 'asc' | 'desc',
): T[] {
  const since = timeParameter(url, 'since');
  const field =
    choice(url, 'sort', ['created', 'updated'], 'created') === 'created' ? 'createdAt' : 'updatedAt';
  const sign = choice(url, 'direction', ['asc', 'desc'], defaultDirection) === 'asc' ? 1 : -1;
  return rows
    .filter((row) => since === undefined || Date.parse(row.updatedAt) >= since)
    .sort((a, b) => sign * (a[field] === b[field] ? a.id - b.id : a[field] < b[field] ? -1 : 1));
}

export function pageOf(url: URL): { page: number; size: number } {
  const size = Math.min(Number(url.searchParams.get('per_page')) || 30, 100);
  return { page: Number(url.searchParams.get('page')) || 1, size };
}

/** One page with its Link header. `wrap` is for the lists that come inside an object. */
export function paged<T>(
  url: URL,
  rows: T[],
  render: (row: T) => unknown,
  wrap: (page: unknown[]) => unknown = (page) => page,
): Answer {
  const { page, size } = pageOf(url);
  const last = Math.ceil(rows.length / size);
  const targets = {
    ...(page < last && { next: page + 1, last }),
    ...(page > 1 && { prev: page - 1, first: 1 }),
  };
  const link = Object.entries(targets).map(([relation, number]) => {
    const target = new URL(url);
    target.searchParams.set('page', String(number));
    return `<${target.href}>; rel="${relation}"`;
  });
  const body = wrap(rows.slice((page - 1) * size, page * size).map((row) => render(row)));
  return { status: 200, headers: link.length > 0 ? { link: link.join(', ') } : {}, body };
}
