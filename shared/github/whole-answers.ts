/** The statuses whose body we act on. A 404, for one, means "there is no configuration". */
const BELIEVED_STATUSES = [200, 201, 202, 203, 206, 403, 404, 410, 422];

/**
 * A `fetch` that fails like a lost connection unless the answer is complete JSON. Octokit would pass on a
 * cut or stalled body, or a proxy's HTML page, as a string, and a caller would read that as "nothing there".
 */
export function withWholeAnswers(send: typeof fetch): typeof fetch {
  return async (url, init) => {
    const response = await send(url, init);
    if (!BELIEVED_STATUSES.includes(response.status)) return response;
    const wantsPatch = new Headers(init?.headers).get('accept')?.endsWith('.patch');
    if (wantsPatch && response.ok && (await response.clone().text()).startsWith('From ')) return response;
    const body: unknown = await response
      .clone()
      .json()
      .catch(() => undefined);
    const isJson = response.headers.get('content-type')?.startsWith('application/json');
    if (isJson && typeof body === 'object' && body !== null) return response;
    throw new Error(`a ${response.status} came, but its body was cut short or is not JSON`);
  };
}
