import { DAY_MS, SECOND_MS, MINUTE_MS } from './time.ts';

/** A job aborts itself after this long. The other three limits follow from it. */
export const JOB_ABORT_SECONDS = 480;
export const FUNCTION_TIMEOUT_SECONDS = JOB_ABORT_SECONDS + 30;
export const DISPATCH_DEADLINE_SECONDS = FUNCTION_TIMEOUT_SECONDS + 10;
/** Longest of the four, so that a lease never runs out under a worker that may still write. */
export const LEASE_SECONDS = DISPATCH_DEADLINE_SECONDS + 40;

/** One request to GitHub. No write starts with less of the lease left than this. */
export const GITHUB_REQUEST_SECONDS = 30;

/** GitHub can be slow to list a write. After a write whose response was lost, the item stays locked this long. */
export const LISTING_LAG_MS = 15 * SECOND_MS;

/** Counted attempts on one fingerprint before a person is asked. */
export const MAX_ATTEMPTS = 3;
/** Times a queue delivers one task. More than the attempts, so that a delivery is left for labelling the item. */
export const MAX_DELIVERIES = 8;
/** An older task is no longer enqueued again. Its record stays due, so the work is not lost. */
export const MAX_TASK_AGE_MS = DAY_MS;
/** How far GitHub's clock and ours can differ. */
export const CLOCK_SLACK_MS = MINUTE_MS;

export const RUN_LOG_DAYS = 90;
/** GitHub refuses a longer comment or review body. */
export const MAX_COMMENT_CHARACTERS = 65_536;
