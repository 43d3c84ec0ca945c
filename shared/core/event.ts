import * as v from 'valibot';
import { RepositoryNameSchema, Id } from './task.ts';

const Account = v.nullish(v.object({ login: v.optional(v.string()), type: v.optional(v.string()) }));
const ItemSchema = v.object({
  number: Id,
  state: v.optional(v.string()),
  pull_request: v.optional(v.unknown()),
});

/** The part of a webhook payload that decides which jobs run. */
export const EventSchema = v.object({
  action: v.string(),
  installation: v.nullish(v.object({ id: Id })),
  repository: v.object({ id: Id, full_name: RepositoryNameSchema }),
  sender: Account,
  issue: v.optional(ItemSchema),
  pull_request: v.optional(ItemSchema),
  merge_group: v.optional(v.object({ head_ref: v.string() })),
  changes: v.nullish(v.object({ base: v.optional(v.unknown()) })),
  label: v.nullish(v.object({ name: v.string() })),
  comment: v.optional(
    v.object({ body: v.nullish(v.string()), user: Account, in_reply_to_id: v.nullish(Id) }),
  ),
});
export type WebhookEvent = v.InferOutput<typeof EventSchema>;

/** A merge group names its pull request only in its branch: `gh-readonly-queue/main/pr-12-COMMIT`. */
export function itemNumberOf({ issue, pull_request, merge_group }: WebhookEvent): number | undefined {
  const queued = /\/pr-(\d{1,15})-[\da-f]+$/.exec(merge_group?.head_ref ?? '')?.[1];
  return queued ? Number(queued) : (issue ?? pull_request)?.number;
}
