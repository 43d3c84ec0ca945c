import * as v from 'valibot';
import { HttpUrl } from '../shared/config/environment.ts';

/** What both functions need to enqueue. */
export const QueueSettingsSchema = v.object({
  GOOGLE_CLOUD_PROJECT: v.string(),
  REPOKEEPER_REGION: v.string(),
  REPOKEEPER_EVENTS_QUEUE: v.string(),
  REPOKEEPER_OVERFLOW_QUEUE: v.string(),
  REPOKEEPER_SCHEDULED_QUEUE: v.string(),
  REPOKEEPER_JOB_URL: HttpUrl,
  REPOKEEPER_INVOKER_ACCOUNT: v.string(),
  CLOUD_TASKS_EMULATOR_HOST: v.optional(v.string()),
});
export type QueueSettings = v.InferOutput<typeof QueueSettingsSchema>;

export const JobSettingsSchema = v.object({
  ...QueueSettingsSchema.entries,
  GITHUB_APP_ID: v.string(),
  GITHUB_PRIVATE_KEY: v.string(),
  REPOKEEPER_SCHEDULER_ACCOUNT: v.optional(v.string()),
  REPOKEEPER_FIRESTORE_DATABASE: v.optional(v.string()),
  REPOKEEPER_DATA_DIR: v.optional(v.string()),
  REPOKEEPER_OIDC_CERTS_URL: v.optional(HttpUrl),
});
export type JobSettings = v.InferOutput<typeof JobSettingsSchema>;
