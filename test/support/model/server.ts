/** What the Gemini and OpenAI stand-ins share. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../../shared/core/errors.ts';
import { loadSkill } from '../../../shared/model/skill.ts';
import { ScriptPlayer, type RawReply, type Script } from './script.ts';

export interface Answer extends RawReply {
  headers?: Record<string, string>;
}

export interface Exchange {
  request: IncomingMessage;
  body: unknown;
  apiKey: string;
  player: ScriptPlayer;
  signal: AbortSignal;
}

export type ModelServer = ScriptPlayer & {
  url: string;
  /** Points the product at this server. */
  env: Record<string, string>;
  received: { path: string; body: unknown }[];
  /** Why each request that broke the API's rules got a 400. */
  refusals: string[];
  close(): Promise<void>;
};

export function demand(condition: unknown, rule: string): asserts condition {
  if (!condition) throw new Error(rule);
}

let skillFiles: URL[] | undefined;

/** A request does not name its skill, so the skill is known by its text. */
export async function skillNameOf(system: string): Promise<string> {
  skillFiles ??= ['../../../shared/', '../../'].flatMap((folder) => {
    const root = new URL(folder, import.meta.url);
    const paths = readdirSync(root, { recursive: true, encoding: 'utf8' });
    return paths.filter((path) => path.endsWith('SKILL.md')).map((path) => new URL(path, root));
  });
  const skills = await Promise.all(skillFiles.map(loadSkill));
  return skills.find(({ instructions }) => system.startsWith(instructions))?.name ?? 'unknown';
}

export async function startModelServer(
  script: Script,
  handle: (exchange: Exchange) => Promise<Answer>,
  environment: (url: string, apiKey: string) => Record<string, string>,
): Promise<ModelServer> {
  const player = new ScriptPlayer(script);
  const apiKey = randomUUID();
  const received: ModelServer['received'] = [];
  const refusals: string[] = [];

  async function answer(request: IncomingMessage, signal: AbortSignal): Promise<Answer> {
    try {
      const body: unknown = JSON.parse((await text(request)) || 'null');
      received.push({ path: request.url ?? '', body });
      return await handle({ request, body, apiKey, player, signal });
    } catch (error) {
      if (!signal.aborted) refusals.push(messageOf(error));
      return { status: 400, body: { error: { code: 400, message: messageOf(error) } } };
    }
  }

  const server = createServer((request, response) => {
    const hungUp = new AbortController();
    response.on('close', () => hungUp.abort());
    void answer(request, hungUp.signal).then(({ status, body, headers, isDropped }) => {
      const content = typeof body === 'string' ? body : JSON.stringify(body);
      response.writeHead(status, { 'content-type': 'application/json', ...headers });
      if (isDropped) response.write(content.slice(0, content.length / 2), () => response.destroy());
      else response.end(content);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  async function close() {
    server.closeAllConnections();
    await new Promise((resolve) => server.close(resolve));
  }
  return Object.assign(player, { url, env: environment(url, apiKey), received, refusals, close });
}
