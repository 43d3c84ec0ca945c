import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Api } from './api.ts';
import type { Json, WebhookEvent } from './model.ts';
import { issueJson } from './render.ts';
import { timelineJson } from './routes/timeline.ts';
import { firstHalf, loopbackServer } from './server.ts';
import type { ItemRef } from './world.ts';

export type { LoggedRequest } from './api.ts';
export type { Comment, Item, PullRequest, WebhookEvent } from './model.ts';

/**
 * A strict GitHub with state. Hand `fetch` to Octokit to use it with no socket, or call `listen()` to serve
 * REST, GraphQL and git on loopback. Its parts, from the bottom up: world.ts (App and repositories),
 * issue-actions.ts and pull-actions.ts (what people do), api.ts (faults and the request log), routes/.
 */
export class FakeGitHub extends Api {
  #server: Server | undefined;

  readonly fetch = async (input: string | URL | Request, init: RequestInit = {}): Promise<Response> => {
    if (input instanceof Request) {
      const { url, method, headers, redirect, signal } = input;
      return this.fetch(url, { method, headers, redirect, signal, body: await input.text(), ...init });
    }
    init.signal?.throwIfAborted();
    const url = new URL(input);
    if (![this.apiUrl, this.serverUrl].some((base) => base.startsWith(url.origin))) {
      throw new TypeError(`${url.origin} is not this stand-in, whose API is at ${this.apiUrl}`);
    }
    const { status, headers, body, isCut } = await this.answer({
      method: init.method?.toUpperCase() ?? 'GET',
      url,
      headers: { 'user-agent': 'node', ...Object.fromEntries(new Headers(init.headers)) },
      body: typeof init.body === 'string' ? init.body : init.body ? await new Response(init.body).text() : '',
    });
    init.signal?.throwIfAborted();
    if (status === 301 && headers.location && init.redirect !== 'manual') {
      if (init.redirect === 'error') throw new TypeError('fetch failed', { cause: 'unexpected redirect' });
      // The real fetch turns a redirected POST into a GET, so that a write can seem to succeed.
      const next = init.method === 'POST' ? { ...init, method: 'GET', body: undefined } : init;
      return Object.defineProperty(await this.fetch(headers.location, next), 'redirected', { value: true });
    }
    const sent = isCut && body ? firstHalf(body) : body;
    return Object.defineProperty(new Response(sent, { status, headers }), 'url', { value: url.href });
  };

  /** Changes `apiUrl` and `serverUrl`, so call it before handing them out. */
  async listen(): Promise<this> {
    if (this.#server) return this;
    this.#server = loopbackServer((request) => this.answer(request)).listen(0, '127.0.0.1');
    await once(this.#server, 'listening');
    this.serverUrl = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    this.apiUrl = `${this.serverUrl}/api/v3`;
    return this;
  }

  /** Stops listening and removes what git has put on disk. */
  async close(): Promise<void> {
    const server = this.#server;
    this.#server = undefined;
    server?.close().closeAllConnections();
    if (server) await once(server, 'close');
    for (const { history } of this.repositories) history.remove();
  }

  /** The variables that point the App at this stand-in. The CLI also takes `GITHUB_TOKEN: personalToken`. */
  get environment() {
    return {
      GITHUB_API_URL: this.apiUrl,
      GITHUB_SERVER_URL: this.serverUrl,
      GITHUB_APP_ID: String(this.appId),
      GITHUB_PRIVATE_KEY: this.privateKey,
      GITHUB_WEBHOOK_SECRET: this.webhookSecret,
    };
  }

  /** An installation token, for a test that skips the App's sign-in. */
  installationToken(owner = this.appOwner): string {
    const installation = this.install(owner);
    return this.auth.mint({ installation, permissions: installation.permissions, repositoryIds: undefined })
      .token;
  }

  issueJson(ref: ItemRef): Json {
    return issueJson(this, this.item(ref));
  }

  timelineJson(ref: ItemRef): Json[] {
    const item = this.item(ref);
    return item.timeline.map((entry) => timelineJson(this, item, entry));
  }

  signedDelivery(event: WebhookEvent, options: { form?: boolean; secret?: string; id?: string } = {}) {
    const { form = false, secret = this.webhookSecret, id = randomUUID() } = options;
    const payload = JSON.stringify(event.payload);
    const body = form ? new URLSearchParams({ payload }).toString() : payload;
    const headers: Record<string, string> = {
      'content-type': form ? 'application/x-www-form-urlencoded' : 'application/json',
      'user-agent': 'GitHub-Hookshot/stand-in',
      'x-github-event': event.name,
      'x-github-delivery': id,
      'x-github-hook-installation-target-type': 'integration',
      'x-github-hook-installation-target-id': String(this.appId),
      'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
    };
    return { headers, body };
  }
}
