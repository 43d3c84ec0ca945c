import { describe, expect, test } from 'vitest';
import { startCloud, type Cloud } from '../support/gcloud/cloud.ts';
import { BUCKET } from '../support/gcloud/index.ts';
import { reply } from '../support/model/index.ts';

test.each([429, 503])(
  'a %i from the model in the smoke test does not withhold the install link',
  async (status) => {
    const cloud = await startCloud();
    cloud.model.script = {
      '*': reply.status(status, { message: 'Resource exhausted. Please try again later.' }),
    };

    const { installUrl } = await cloud.deploy();

    expect(installUrl).toContain('/installations/new');
    expect(cloud.app.hook.url).toBe(cloud.gcloud.webhookUrl);
    expect(cloud.said.join('\n')).toMatch(/warning +model/);
  },
);

describe('after a failure', () => {
  test.each(['_ACTION=foundation', '_IMAGE=', '_ACTION=apply'])(
    'of the build with %s, its log is shown and an upgrade leaves the old release running',
    async (build) => {
      const cloud = await startCloud();
      await cloud.deploy();
      const { running } = cloud.gcloud;
      cloud.gcloud.buildFault = ({ flags }) => flags.substitutions?.includes(build) && 'Quota exceeded';

      await expect(cloud.deploy({ set: ['REPOKEEPER_DAILY_DOLLARS=5'] })).rejects.toThrow(
        /\| Starting\n {2}\| Error: Quota exceeded\nWhole log: https:[^]*again to carry on/,
      );
      expect(cloud.gcloud.running).toBe(running);

      cloud.gcloud.buildFault = undefined;
      await cloud.deploy({ set: ['REPOKEEPER_DAILY_DOLLARS=5', 'REPOKEEPER_SHADOW=true'] });
      expect(cloud.gcloud.environmentOf('job')).toMatchObject({
        REPOKEEPER_DAILY_DOLLARS: '5',
        REPOKEEPER_SHADOW: 'true',
      });
    },
  );

  test("of an interrupted run, its build is awaited before Terraform's lock is cleared", async () => {
    const cloud = await startCloud();
    const { gcloud } = cloud;
    await cloud.deploy();
    const earlier = Object.assign(gcloud.builds.at(-1) ?? {}, { polls: 2 });
    gcloud.builds.push({ id: 'unrelated', status: 'SUCCESS', tags: [], polls: 1000, log: [] });
    gcloud.buckets.get(BUCKET)?.set('terraform/default.tflock', '{}');
    gcloud.before = ({ command }) => command === 'storage rm' && earlier.polls > 0 && 'The lock is in use.';

    await cloud.deploy();

    expect(cloud.said.filter((line) => line.includes('Waiting for build'))).toHaveLength(1);
  });

  test('that lost the state, the existing database is taken over', async () => {
    const cloud = await startCloud();
    cloud.gcloud.database = { isProtected: true };

    await cloud.deploy();

    expect(cloud.gcloud.running?.database_exists).toBe(true);
  });

  test.each<[string, (cloud: Cloud) => unknown, RegExp]>([
    ['the model', ({ model }) => (model.script = { '*': reply.status(403) }), /failed +model/],
    ['the queue', ({ faults }) => (faults.isQueueStuck = true), /9 min so far[^]*no job answered in 600 s/],
    [
      'the webhook',
      ({ faults }) => (faults.webhookStatuses = Array.from({ length: 50 }, () => 500)),
      /answered 500/,
    ],
  ])("of %s in the smoke test, an existing App's deliveries are not moved", async (_, arrange, line) => {
    const cloud = await startCloud();
    cloud.app.hook.url = 'https://old.test/webhook';
    arrange(cloud);

    await expect(
      cloud.deploy({ appId: String(cloud.github.appId), privateKey: cloud.github.privateKey }),
    ).rejects.toThrow(/"Run the smoke test" failed/);

    expect(cloud.said.join('\n')).toMatch(line);
    expect(cloud.app.hook).toEqual({ url: 'https://old.test/webhook' });
  });
});
