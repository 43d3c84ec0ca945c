/** GitHub creates an App from a manifest only when a signed-in browser posts it, then redirects with a one-time code. */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { InputError, messageOf, PermanentError } from '../shared/core/errors.ts';
import { HOUR_MS } from '../shared/core/time.ts';
import { tokenAccess, type Connection } from '../shared/github/client.ts';
import type { Host } from './host.ts';
import { readPackageJson } from './package-files.ts';

export const APP_MANIFEST = readPackageJson<{
  default_permissions: Record<string, string>;
  default_events: string[];
}>('infra/app-manifest.json');

export interface AppRequest {
  /** Without one, the App belongs to the person who is signed in. */
  organization: string | undefined;
  name: string;
  webhookUrl: string;
  /** False when the browser is on another machine. */
  browser: boolean;
  /** How to get on with an App whose key did not arrive. */
  recovery: string;
}

type Form = AppRequest & { serverUrl: string };

const MAX_APP_NAME_LENGTH = 34;

/** Nothing listens here. The browser shows an error, and the address in its bar holds the code. */
const NOWHERE = 'http://127.0.0.1:65535/created';

const escapeHtml = (text: string) => text.replace(/[&<>']/g, (character) => `&#${character.charCodeAt(0)};`);

function page(body: string): string {
  return `<!doctype html><html lang=en><meta charset=utf-8><title>Repokeeper</title><body style='font:18px system-ui;margin:4em'>${body}`;
}

/** Posts itself, so that the only click is the one on GitHub's own page. */
function formPage(request: Form, redirectUrl: string, state: string): string {
  const { serverUrl, organization, name, webhookUrl } = request;
  const owner = organization ? `/organizations/${encodeURIComponent(organization)}` : '';
  const manifest = {
    ...APP_MANIFEST,
    name,
    url: serverUrl,
    hook_attributes: { url: webhookUrl },
    redirect_url: redirectUrl,
  };
  return page(
    `<form method=post action='${escapeHtml(`${serverUrl}${owner}/settings/apps/new?state=${state}`)}'>` +
      `<input type=hidden name=manifest value='${escapeHtml(JSON.stringify(manifest))}'>` +
      '<button>Continue to GitHub</button></form><script>document.forms[0].submit()</script>',
  );
}

/** A code with another state could be for somebody else's App. */
function codeIn(url: URL, state: string): string | undefined {
  return (url.searchParams.get('state') === state && url.searchParams.get('code')) || undefined;
}

const newState = () => randomBytes(16).toString('hex');

async function codeFromBrowser(host: Host, request: Form): Promise<string> {
  const state = newState();
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise<string>((resolve, reject) => {
      timer = setTimeout(() => reject(new PermanentError('No App was created within an hour.')), HOUR_MS);
      server.on('request', ({ url: path = '' }, response) => {
        const send = (status: number, html: string, sent?: () => void) =>
          response
            .writeHead(status, { 'content-type': 'text/html', 'cache-control': 'no-store' })
            .end(html, sent);
        if (path === `/${state}`) return send(200, formPage(request, `${origin}/created`, state));
        const code = path.startsWith('/created?') ? codeIn(new URL(path, origin), state) : undefined;
        if (!code) return send(404, page('<p>This is not the address that the terminal printed.'));
        return send(200, page('<h1>The App was created</h1><p>Go back to the terminal.'), () =>
          resolve(code),
        );
      });
      host.say(`  Click "Create GitHub App" in your browser. If none opens, go to ${origin}/${state}`);
      host.say('  If your browser is on another machine, press Ctrl-C and add --no-browser.');
      host.openBrowser(`${origin}/${state}`);
    });
  } finally {
    clearTimeout(timer);
    server.close().closeAllConnections();
  }
}

/** For SSH and Cloud Shell: the whole page travels in its address, and the answer is pasted back. */
async function codeFromPaste(host: Host, request: Form): Promise<string> {
  const state = newState();
  host.say('  Paste this into the address bar of a browser that is signed in to GitHub, and create the App:');
  host.say(`\ndata:text/html;base64,${Buffer.from(formPage(request, NOWHERE, state)).toString('base64')}\n`);
  for (;;) {
    const answer = (
      await host.ask('  The browser ends on a page that cannot load. Paste its address: ')
    )?.trim();
    if (answer === undefined) {
      throw new InputError(
        `No address was given. With no terminal, create the App by hand. ${request.recovery}`,
      );
    }
    const code = URL.canParse(answer) ? codeIn(new URL(answer), state) : undefined;
    if (code) return code;
    host.say(`  That is not it. It starts with ${NOWHERE}?code=`);
  }
}

/** Has the person create an App. GitHub shows its credentials only this once. */
export async function registerApp(
  host: Host,
  connection: Connection & { serverUrl: string },
  request: AppRequest,
) {
  if (!request.organization)
    host.say(
      "  The App will belong to your own account. For an organization's repositories, add --organization.",
    );
  const form = {
    ...request,
    serverUrl: connection.serverUrl,
    name: request.name.slice(0, MAX_APP_NAME_LENGTH),
  };
  const code = await (request.browser ? codeFromBrowser : codeFromPaste)(host, form);
  const { data } = await tokenAccess(connection, {})
    .api(0)
    .request('POST /app-manifests/{code}/conversions', { code })
    .catch((error: unknown) => {
      throw new PermanentError(
        `The App exists, but GitHub did not hand over its key: ${messageOf(error)}\n${request.recovery}`,
      );
    });
  return { appId: String(data.id), privateKey: data.pem, webhookSecret: data.webhook_secret };
}
