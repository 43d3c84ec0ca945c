import type { Conversation } from '../core/subject.ts';
import type { Repository } from './repository.ts';
import { type Fields, type Reply, type Route, request } from './rest.ts';

/** The item that an effect is applied to. */
export interface WriteTarget {
  github: Repository;
  /** As read just before the plan's first write. */
  conversation: Conversation;
  /** Ids of what we posted by marker key, which the timeline may not list yet. */
  posted: Record<string, number>;
  /** Awaited before every write. It paces the writes, and throws if the lease is no longer ours. */
  beforeWrite(): Promise<void>;
}

type ItemParameter = 'issue_number' | 'pull_number';

/** Sends one write, once `beforeWrite` allows it. The item's number is filled in. */
export async function write<R extends Route>(
  target: WriteTarget,
  route: R,
  fields: Fields<R, ItemParameter>,
): Promise<Reply<R>> {
  const [parameter] = /(issue|pull)_number/.exec(route) ?? [];
  const item = parameter && { [parameter]: target.conversation.item.number };
  await target.beforeWrite();
  return request(target.github, route, { ...fields, ...item } as Fields<R>);
}
