/** Which jobs an event concerns. Pure, and light: the webhook function loads it on a cold start. */
import * as v from 'valibot';
import { hasSecurityLabel } from '../core/confidential.ts';
import { RepositoryNameSchema, type ITEM_JOBS } from '../core/task.ts';
import { SECOND_MS } from '../core/time.ts';

type ItemJob = (typeof ITEM_JOBS)[number];

/** Pushes this close together are reviewed once: the first task reads the newest head, and the rest find it done. */
export const PUSH_DELAY_MS = 10 * SECOND_MS;

const Id = v.pipe(v.number(), v.safeInteger(), v.minValue(1));
const Account = v.nullish(v.object({ login: v.optional(v.string()), type: v.optional(v.string()) }));
const ItemSchema = v.object({
  number: Id,
  state: v.optional(v.string()),
  pull_request: v.optional(v.unknown()),
});

export const EventSchema = v.object({
  action: v.string(),
  installation: v.nullish(v.object({ id: Id })),
  repository: v.object({ id: Id, full_name: RepositoryNameSchema }),
  sender: Account,
  issue: v.optional(ItemSchema),
  pull_request: v.optional(ItemSchema),
  changes: v.nullish(v.object({ base: v.optional(v.unknown()) })),
  label: v.nullish(v.object({ name: v.string() })),
  comment: v.optional(v.object({ body: v.nullish(v.string()), user: Account })),
});
export type Event = v.InferOutput<typeof EventSchema>;

export interface Route {
  jobs: ItemJob[];
  delayMs?: number;
}

function routeComment({ issue, comment }: Event): Route {
  // Only a hint. The commands job reads the comment itself, and checks who wrote it.
  const mayCommand = issue?.state === 'closed' || /\/repokeeper/i.test(comment?.body ?? '');
  const jobs: ItemJob[] = issue?.pull_request ? ['stale'] : ['triage', 'stale'];
  return { jobs: mayCommand ? ['commands', ...jobs] : jobs };
}

const triage = (): Route => ({ jobs: ['triage'] });
const arrival = (): Route => ({ jobs: ['duplicates', 'review'] });
const activity = (): Route => ({ jobs: ['stale'] });

const ROUTES = new Map<string, (event: Event) => Route>([
  ['issues.opened', triage],
  ['issues.reopened', triage],
  ['issues.edited', triage],
  ['issues.labeled', ({ label }) => ({ jobs: label && hasSecurityLabel([label.name]) ? ['triage'] : [] })],
  ['issue_comment.created', routeComment],
  ['issue_comment.edited', triage],
  ['pull_request.opened', arrival],
  ['pull_request.reopened', arrival],
  ['pull_request.ready_for_review', arrival],
  ['pull_request.edited', ({ changes }) => ({ jobs: changes?.base ? ['review'] : [] })],
  ['pull_request.synchronize', () => ({ jobs: ['review', 'stale'], delayMs: PUSH_DELAY_MS })],
  ['pull_request_review.submitted', activity],
  ['pull_request_review_comment.created', activity],
]);

/** The events that the App subscribes to. */
export const EVENT_NAMES = [...new Set([...ROUTES.keys()].map((cause) => cause.replace(/\..*/, '')))];

/** `cause` is the event's name and action, such as `issues.opened`. */
export function routerFor(cause: string): ((event: Event) => Route) | undefined {
  return ROUTES.get(cause);
}

/** These count whoever sends them, and none can start a loop: we push no code and set no security label. */
const HEEDED_FROM_BOTS = [
  'pull_request.opened',
  'pull_request.ready_for_review',
  'pull_request.synchronize',
  'pull_request.edited',
  'issues.labeled',
];

/** Most of what bots do starts no job, our own writes included. */
export function isBotNoise(cause: string, { sender, comment }: Event): boolean {
  if (HEEDED_FROM_BOTS.includes(cause)) return false;
  return [sender, comment?.user].some(
    (account) => account?.type === 'Bot' || account?.login?.endsWith('[bot]'),
  );
}
