import { spawn } from 'node:child_process';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { GIT_ENVIRONMENT } from './history.ts';
import type { Answer } from './http.ts';

export interface WireRequest {
  method: string;
  url: URL;
  headers: Record<string, string | undefined>;
  body: Buffer | string;
}

export interface WireAnswer {
  status: number;
  headers: Record<string, string>;
  body: Buffer | string | undefined;
  isCut?: boolean;
}

export function firstHalf(body: Buffer | string): Buffer {
  return Buffer.from(body).subarray(0, body.length / 2);
}

export function loopbackServer(answer: (request: WireRequest) => Promise<WireAnswer>): Server {
  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { status, headers, body, isCut } = await answer({
      method: request.method ?? 'GET',
      url: new URL(`http://${request.headers.host}${request.url}`),
      headers: request.headers as WireRequest['headers'],
      body: await buffer(request),
    });
    response.writeHead(status, headers);
    if (isCut && body) response.write(firstHalf(body), () => response.destroy());
    else response.end(body);
  }
  // A hook that throws stands for a broken connection.
  return createServer((request, response) => void serve(request, response).catch(() => response.destroy()));
}

/** Git's smart HTTP protocol, for fetching only. */
export async function uploadPack(directory: string, request: WireRequest): Promise<Answer> {
  const advertises = request.method === 'GET';
  const protocol = request.headers['git-protocol'] ?? '';
  const args = ['upload-pack', '--stateless-rpc', ...(advertises ? ['--advertise-refs'] : []), directory];
  const git = spawn('git', args, { env: { ...GIT_ENVIRONMENT, GIT_PROTOCOL: protocol }, stdio: 'pipe' });
  git.stderr.resume();
  // Git stops reading as soon as it refuses a request.
  git.stdin.on('error', () => {});
  git.stdin.end(request.headers['content-encoding'] === 'gzip' ? gunzipSync(request.body) : request.body);
  const banner = advertises && !protocol.includes('version=2') ? '001e# service=git-upload-pack\n0000' : '';
  return {
    status: 200,
    headers: { 'content-type': `application/x-git-upload-pack-${advertises ? 'advertisement' : 'result'}` },
    body: Buffer.concat([Buffer.from(banner), await buffer(git.stdout)]),
  };
}
