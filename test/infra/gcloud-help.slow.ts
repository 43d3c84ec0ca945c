/** The real gcloud, asked only for its help, which it has offline. */
import { expect, test } from 'vitest';
import { checkDeployed } from '../../cli/doctor/doctor.ts';
import { COMMANDS } from '../../infra/commands.ts';
import { destroy } from '../../infra/destroy.ts';
import { Gcloud } from '../../infra/gcloud.ts';
import { DEFAULT_REGION } from '../../infra/names.ts';
import { scratchFolder } from '../support/cli.ts';
import { startCloud } from '../support/gcloud/cloud.ts';
import { PROJECT_ID, type GcloudCall } from '../support/gcloud/index.ts';
import { onPath, run } from './tools.ts';

const gcloud = onPath('gcloud');

async function everyCall(): Promise<GcloudCall[]> {
  const cloud = await startCloud();
  await cloud.deploy();
  for await (const check of checkDeployed(cloud.host, PROJECT_ID, []))
    expect(check.status).not.toBe('failed');
  await new Gcloud(cloud.host, PROJECT_ID).run(COMMANDS.runSweep(DEFAULT_REGION));
  cloud.gcloud.buildFault = () => 'A failed build has its log read.';
  await expect(cloud.deploy()).rejects.toThrow(/log read/);
  cloud.gcloud.buildFault = undefined;
  await destroy(cloud.host, { project: PROJECT_ID, deleteData: true, yes: true });
  const shape = ({ command, flags }: GcloudCall) =>
    [command, ...Object.keys(flags), flags.condition === 'None'].join(' ');
  return [...new Map(cloud.gcloud.calls.map((call) => [shape(call), call])).values()];
}

function unknownFlags(help: string, flags: string[]): string[] {
  const reference = help.replace(/^(DESCRIPTION|EXAMPLES)$[^]*?(?=^[A-Z])/gm, '');
  return flags.filter(
    (flag) => !new RegExp(`--(${flag}|\\[no-\\]${flag.replace(/^no-/, '')})(?![\\w-])`).test(reference),
  );
}

test.skipIf(!gcloud)(
  'every command and flag that we use is in the help of the installed gcloud',
  async () => {
    const env = {
      PATH: process.env.PATH,
      CLOUDSDK_CONFIG: scratchFolder(),
      CLOUDSDK_CORE_CHECK_GCE_METADATA: 'false',
      CLOUDSDK_CORE_DISABLE_USAGE_REPORTING: 'true',
      CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK: 'true',
    };
    const calls = await everyCall();
    expect(calls.length).toBeGreaterThanOrEqual(Object.keys(COMMANDS).length);

    for (const { command, args, flags } of calls) {
      // gcloud parses the values of the flags before it gets to --help, and refuses a malformed one.
      const help = await run(gcloud ?? '', [...args, '--help'], { env });
      expect(help).toMatch(new RegExp(`^NAME\\n +gcloud ${command}\\s`));
      expect(unknownFlags(help, [...Object.keys(flags), 'made-up']), command).toEqual(['made-up']);
    }
    console.log(
      `${calls.length} forms of ${new Set(calls.map(({ command }) => command)).size} commands checked`,
    );
  },
);
