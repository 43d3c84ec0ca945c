import { expect, test } from 'vitest';
import { modelSettingsOf } from '../../../cli/eval/deployed-model.ts';
import { providerNameFrom } from '../../../shared/model/settings.ts';
import { runCli } from '../../support/cli.ts';
import { startCloud } from '../../support/gcloud/cloud.ts';
import { PROJECT_ID } from '../../support/gcloud/index.ts';

const shell = { GEMINI_API_KEY: 'one', OPENAI_API_KEY: 'other', REPOKEEPER_MODEL_STRONG: 'mine' };

test("a deployment on Vertex is judged on Vertex, whatever this shell's keys and models", () => {
  const env = { ...shell, ...modelSettingsOf({ settings: {}, secretSettings: [] }, 'shop', shell) };
  expect(providerNameFrom(env)).toBe('vertex');
  expect(env).toMatchObject({ GOOGLE_CLOUD_PROJECT: 'shop', REPOKEEPER_MODEL_STRONG: undefined });
});

test('only a key that the deployment uses is kept, and it has to be set', () => {
  const deployment = { settings: {}, secretSettings: ['GEMINI_API_KEY'] };
  expect(modelSettingsOf(deployment, 'shop', shell)).toMatchObject({
    GEMINI_API_KEY: 'one',
    OPENAI_API_KEY: undefined,
  });
  expect(() => modelSettingsOf(deployment, 'shop', {})).toThrow('uses GEMINI_API_KEY. Set it');
});

test("replay --project estimates at the deployment's prices", async () => {
  const cloud = await startCloud();
  await cloud.deploy({ set: ['REPOKEEPER_MODEL_PRICE=1000/0/0'] });
  cloud.github.createRepository();
  cloud.github.openIssue({ title: 'Idea' });
  const env = { ...cloud.github.environment, ...cloud.environment() };
  const args = ['replay', 'acme/widgets', '--jobs', 'triage', '--estimate', '--project', PROJECT_ID];
  expect(await runCli(args, { env })).toMatchObject({
    stderr: '',
    stdout: expect.stringContaining('about $21.00'),
  });
});
