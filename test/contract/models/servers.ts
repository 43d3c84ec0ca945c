/** llama.cpp's server and Ollama on loopback, serving the tiny model. `.ci/run` installs them. */
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { onTestFinished, vi } from 'vitest';
import { scratchFolder } from '../../support/cli.ts';
import { OLLAMA_TEMPLATE } from './tiny-model.ts';

export interface RealServer {
  name: string;
  /** Names the program's path. */
  variable: string;
  /** Gives the server's address. It is stopped when the test ends. */
  start(program: string, model: Buffer, contextTokens: number): Promise<string>;
}

async function freeAddress(): Promise<URL> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return new URL(`http://127.0.0.1:${port}`);
}

async function serve(program: string, args: string[], env: NodeJS.ProcessEnv, healthUrl: URL): Promise<void> {
  const child = spawn(program, args, { env, stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'exit');
  let log = '';
  child.stderr.on('data', (chunk) => (log = `${log}${chunk}`.slice(-3000)));
  onTestFinished(async () => {
    child.kill();
    await exited;
  });
  await vi.waitFor(
    async () => {
      const response = await fetch(healthUrl).catch(() => undefined);
      if (!response?.ok) throw new Error(`${program} did not start:\n${log}`);
    },
    { timeout: 60_000, interval: 100 },
  );
}

export const REAL_SERVERS: RealServer[] = [
  {
    name: 'llama.cpp',
    variable: 'REPOKEEPER_TEST_LLAMA_SERVER',
    async start(program, model, contextTokens) {
      const folder = scratchFolder({ 'tiny.gguf': model });
      const url = await freeAddress();
      const args = `--host 127.0.0.1 --port ${url.port} --no-ui --offline --threads 1 --parallel 1 --ctx-size ${contextTokens}`;
      await serve(
        program,
        [...args.split(' '), '--model', join(folder, 'tiny.gguf')],
        { HOME: folder },
        new URL('/health', url),
      );
      return url.origin;
    },
  },
  {
    name: 'Ollama',
    variable: 'REPOKEEPER_TEST_OLLAMA',
    async start(program, model, contextTokens) {
      const Modelfile = `FROM ./tiny.gguf\nPARAMETER num_thread 1\nTEMPLATE """${OLLAMA_TEMPLATE}"""\n`;
      const folder = scratchFolder({ 'tiny.gguf': model, Modelfile });
      const url = await freeAddress();
      const env = {
        HOME: folder,
        OLLAMA_HOST: url.host,
        OLLAMA_NO_CLOUD: '1',
        OLLAMA_CONTEXT_LENGTH: String(contextTokens),
      };
      await serve(program, ['serve'], env, url);
      await promisify(execFile)(program, ['create', 'tiny'], { cwd: folder, env });
      return url.origin;
    },
  },
];
