import { createHmac } from 'node:crypto';

/** What GitHub allows a webhook. */
const TIMEOUT_MS = 10_000;

/** Posts JSON, signed as GitHub signs a delivery. A redirect is not followed, and the answer's body is not read. */
export async function postSigned(
  url: string,
  payload: object,
  headers: Record<string, string>,
  signing: { header: string; secret?: string },
) {
  const body = JSON.stringify(payload);
  const { header, secret } = signing;
  const signature = secret && {
    [header]: `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
  };
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers, ...signature },
    body,
    redirect: 'manual',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  await response.body?.cancel();
  return response;
}
