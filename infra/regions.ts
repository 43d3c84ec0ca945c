/** Which regions can hold a deployment. */
import { InputError, ifError } from '../shared/core/errors.ts';
import { COMMANDS } from './commands.ts';
import { GcloudError, type Gcloud } from './gcloud.ts';
import { DEFAULT_REGION } from './names.ts';

/** Where Cloud Tasks, the rarest of the four services, was offered in November 2026. */
const KNOWN_REGIONS = [
  'asia-east1',
  'asia-east2',
  'asia-northeast1',
  'asia-northeast2',
  'asia-northeast3',
  'asia-south1',
  'asia-south2',
  'asia-southeast1',
  'asia-southeast2',
  'australia-southeast1',
  'europe-central2',
  'europe-west1',
  'europe-west2',
  'europe-west3',
  'europe-west6',
  'me-central1',
  'me-central2',
  'northamerica-northeast1',
  'northamerica-northeast2',
  'southamerica-east1',
  'us-central1',
  'us-east1',
  'us-east4',
  'us-south1',
  'us-west1',
  'us-west2',
  'us-west3',
  'us-west4',
];

export const REGIONAL_SERVICES = {
  'Cloud Run': COMMANDS.runRegions(),
  'Cloud Tasks': COMMANDS.tasksRegions(),
  'Cloud Scheduler': COMMANDS.schedulerRegions(),
  Firestore: COMMANDS.firestoreRegions(),
};

export function checkRegionName(region: string): void {
  if (/^[a-z]+-[a-z]+\d+$/.test(region)) return;
  const ofZone = /^([a-z]+-[a-z]+\d+)-[a-z]$/.exec(region)?.[1];
  throw new InputError(
    ofZone
      ? `${region} is a zone. Use --region ${ofZone}.`
      : `"${region}" is not a region. Use one like --region ${DEFAULT_REGION}.`,
  );
}

/** Changes nothing. Google lists its regions only to a project that has the API on, hence our own list. */
export async function checkRegionIsKnown(gcloud: Gcloud, region: string): Promise<void> {
  if (KNOWN_REGIONS.includes(region)) return;
  const live = await gcloud
    .list('locationId', COMMANDS.tasksRegions())
    .catch(ifError(GcloudError, undefined));
  if (live?.includes(region)) return;
  const refusal = `Cloud Tasks is not offered in ${region}. Pass --region with one of: ${(live ?? KNOWN_REGIONS).join(', ')}.`;
  const ifNew = `If Google has added it since this release, first run: gcloud services enable cloudtasks.googleapis.com --project=${gcloud.projectId}`;
  throw new InputError(live ? refusal : `${refusal}\n${ifNew}`);
}

/** Google's own answer for each service, once the APIs are on. */
export async function checkRegionIsServed(gcloud: Gcloud, region: string): Promise<void> {
  const lacking: string[] = [];
  let common: string[] | undefined;
  for (const [service, command] of Object.entries(REGIONAL_SERVICES)) {
    const served = await gcloud.list('locationId', command, { patient: true });
    if (!served.includes(region)) lacking.push(service);
    common = common?.filter((name) => served.includes(name)) ?? served;
  }
  if (lacking.length === 0) return;
  throw new InputError(
    `${region} has no ${lacking.join(', ')}. Pass --region with one of: ${common?.sort().join(', ')}.`,
  );
}
