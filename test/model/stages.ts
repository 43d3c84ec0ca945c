import * as v from 'valibot';
import { expect, onTestFinished } from 'vitest';
import { InputError } from '../../shared/core/errors.ts';
import { silentLog, type Account, type ModelSource, type ModelTool } from '../../shared/core/ports.ts';
import { modelFromEnvironment } from '../../shared/model/source.ts';
import { IN_MEMORY, openDatabase } from '../../shared/store/database.ts';
import { sqliteStore } from '../../shared/store/sqlite.ts';
import { virtualClock } from '../support/clock.ts';
import type { ModelServer } from '../support/model/index.ts';

const skill = (name: string) => new URL(`fixtures/${name}/SKILL.md`, import.meta.url);

export const CLASSIFY = {
  skill: skill('classify'),
  schema: v.variant('kind', [
    v.object({ kind: v.literal('bug'), reason: v.pipe(v.string(), v.maxLength(200), v.regex(/\w/)) }),
    v.object({ kind: v.picklist(['question', 'spam']) }),
  ]),
};
export const EXPLORE = {
  skill: skill('explore'),
  schema: v.object({ files: v.pipe(v.array(v.string()), v.maxLength(3)) }),
};
export const HURRY = { ...CLASSIFY, skill: skill('hurry') };

export const BUG = { kind: 'bug', reason: 'It has a stack trace.' };
export const ISSUE = { untrusted: { issue: 'It crashes.' } };

export function fileTool(files: Record<string, string>, name = 'view_file'): ModelTool<{ path: string }> {
  return {
    name,
    description: 'Shows a file.',
    parameters: v.object({ path: v.string() }),
    async run({ path }) {
      const text = files[path];
      if (text === undefined) throw new InputError(`No file ${path}.`);
      return text;
    },
  };
}

export function open(
  source: ModelSource | undefined,
  account?: Account,
  signal = new AbortController().signal,
) {
  if (!source) throw new Error('No model is configured.');
  return source.open({ signal, log: silentLog, account, clock: virtualClock() });
}

export async function memoryStore() {
  const store = sqliteStore(await openDatabase(IN_MEMORY));
  onTestFinished(() => store.close());
  return store;
}

export async function connect(starting: Promise<ModelServer>, env: Record<string, string> = {}) {
  const server = await starting;
  onTestFinished(async () => {
    await server.close();
    expect(server.refusals).toEqual([]);
  });
  return { server, model: open(modelFromEnvironment({ ...server.env, ...env })) };
}
