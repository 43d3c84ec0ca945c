/**
 * The command line against real model servers. This proves the protocol, not judgement: the server takes every
 * request and makes the tool calls, and only the text of a final answer is replaced by a scripted one.
 */
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type OpenAI from 'openai';
import { describe, expect, onTestFinished, test } from 'vitest';
import { finding, finds, steps } from '../jobs/review/support.ts';
import { runCli, scratchFolder } from '../support/cli.ts';
import { createGitRepository } from '../support/git-repository.ts';
import { seenIn } from '../support/model/openai-server.ts';
import { ScriptPlayer, type Script } from '../support/model/script.ts';
import { PING_SCRIPT } from '../support/ping-script.ts';
import { BUG_REPORT, SOURCE_FILE, TRIAGE_FILES, triageAnswers } from '../support/triage-answers.ts';
import { REAL_SERVERS } from './models/servers.ts';
import { tinyModel } from './models/tiny-model.ts';

const VIEW_SOURCE = { name: 'view_file', arguments: { path: SOURCE_FILE } };

async function startProxy(serverUrl: string, script: Script) {
  const player = new ScriptPlayer(script);
  const statuses: number[] = [];
  /** What the server itself said on each turn without tools. */
  const ownAnswers: string[] = [];

  async function forward(request: IncomingMessage) {
    const body = (await text(request)) || undefined;
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(serverUrl + request.url, { method: request.method, headers, body });
    const completion = (await response.json()) as Partial<OpenAI.ChatCompletion>;
    const message = completion.choices?.[0]?.message;
    statuses.push(response.status);
    // A request for one token only asks how long the prompt is.
    const isProbe = body?.includes('"max_tokens":1,');
    if (message && body && !isProbe && !message.tool_calls?.length) {
      ownAnswers.push(message.content ?? '');
      const turn = await player.play({ ...(await seenIn(JSON.parse(body))), tools: [] });
      message.content = turn.text;
    }
    return { status: response.status, completion };
  }

  const proxy = createServer((request, response) => {
    forward(request).then(
      ({ status, completion }) => response.writeHead(status).end(JSON.stringify(completion)),
      (error: unknown) => response.writeHead(400).end(String(error)),
    );
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close().closeAllConnections());
  const env = { OPENAI_BASE_URL: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/v1` };

  function expectServerTookEveryRequest(): void {
    expect(new Set(statuses)).toEqual(new Set([200]));
    for (const answer of ownAnswers) expect(JSON.parse(answer)).toBeTypeOf('object');
  }
  return { env, player, expectServerTookEveryRequest };
}

function repositoryWithChange(lines: number) {
  const repository = createGitRepository({ ...TRIAGE_FILES, 'src/steps.js': steps(12) });
  onTestFinished(() => repository.remove());
  repository.commit({ 'src/steps.js': steps(lines, { 2: 'value2 / 0' }) });
  return repository.directory;
}

for (const server of REAL_SERVERS) {
  const program = process.env[server.variable] ?? '';
  if (!program)
    console.warn(`Skipping ${server.name}: set ${server.variable} to its program, as .ci/run does.`);

  describe.skipIf(!program)(server.name, { timeout: 300_000 }, () => {
    async function connect(
      script: Script,
      call: Parameters<typeof tinyModel>[0] = VIEW_SOURCE,
      context = 32_768,
    ) {
      return startProxy(await server.start(program, tinyModel(call), context), script);
    }

    test('doctor finds that the model answers and calls a tool', async () => {
      const { env, expectServerTookEveryRequest } = await connect(PING_SCRIPT, {
        name: 'read_word',
        arguments: {},
      });

      const { stdout } = await runCli(['doctor'], { env });

      expect(stdout).toMatch(/^ok +model: both tiers answered/m);
      expectServerTookEveryRequest();
    });

    test('triage goes through its four stages to a spec, reading code on the way', async () => {
      const { env, player, expectServerTookEveryRequest } = await connect(triageAnswers());
      const cwd = scratchFolder({ 'issue.md': `${BUG_REPORT.title}\n\n${BUG_REPORT.body}\n` });
      const args = ['triage', 'issue.md', '--repo', repositoryWithChange(12), '--json'];

      const { stdout, stderr } = await runCli(args, { cwd, env });

      expect(stderr).toBe('');
      expect(JSON.parse(stdout)).toMatchObject({
        engine: 'model',
        triage_metadata: { quality: 'OK', effort_estimate: 'SMALL' },
        workable_spec: { implementation_plan: { files_to_modify: [SOURCE_FILE] } },
      });
      expect(player.requestsFor('code_explorer')[0]?.followUps[0]).toContain('function parsePrice');
      expectServerTookEveryRequest();
    });

    test('a review gives its finding', async () => {
      const division = finding(8, 'Dividing by zero gives Infinity.');
      const { env, expectServerTookEveryRequest } = await connect(finds(division));

      const { stdout } = await runCli(['review', '--base', 'HEAD~', '--json'], {
        cwd: repositoryWithChange(12),
        env,
      });

      expect(JSON.parse(stdout)).toMatchObject({ engine: 'model', review_comments: [{ line: 8 }] });
      expectServerTookEveryRequest();
    });

    test('a context that is too small is an error that names the size needed, not a clean review', async () => {
      const { env } = await connect(finds(), VIEW_SOURCE, 4096);

      const { stdout, stderr, exitCode } = await runCli(['review', '--base', 'HEAD~'], {
        cwd: repositoryWithChange(120),
        env,
      });

      expect(stdout + stderr).toMatch(/context is too small .* needs about \d+ tokens/);
      expect(stdout).not.toContain('Nothing to report');
      expect(exitCode).not.toBe(0);
    });
  });
}
