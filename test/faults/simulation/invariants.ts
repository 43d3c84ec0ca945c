/** What must hold at the end of every schedule. Judged from GitHub's side, with none of the product's own rules. */
import type { App } from '../../support/app.ts';
import type { Item } from '../../support/github/index.ts';

export interface Violation {
  rule:
    | 'decided'
    | 'said once'
    | 'person outranks'
    | 'warned before closing'
    | 'judged the current text'
    | 'one answer'
    | 'no loop'
    | 'withdrawn';
  detail: string;
}

interface Entry {
  event: string;
  byUs: boolean;
  byAuthor: boolean;
  at: string;
  label?: string;
  body: string;
}

function entriesOf({ github }: App, item: Item): Entry[] {
  // As first posted: a notice is edited when it is withdrawn.
  const posted = github.writes
    .filter(({ path, method }) => method === 'POST' && path.endsWith(`/issues/${item.number}/comments`))
    .map(({ body }) => (body as { body: string }).body);
  return github.timelineJson(item).map((json) => {
    const raw = json as {
      event: string;
      created_at?: string;
      body?: string;
      label?: { name: string };
    } & Record<'user' | 'actor', { login: string } | undefined>;
    const byUs = (raw.user ?? raw.actor)?.login === github.botLogin;
    const body = byUs && raw.event === 'commented' ? posted.shift() : raw.body;
    return {
      event: raw.event,
      byUs,
      byAuthor: (raw.user ?? raw.actor)?.login === item.author,
      at: raw.created_at ?? '',
      label: raw.label?.name,
      body: body ?? '',
    };
  });
}

function* repeats({ github }: App, item: Item): Generator<Violation> {
  const ours = <Post extends { author: string }>(posts: Post[]) =>
    posts.filter(({ author }) => author === github.botLogin);
  const posts = [
    ...ours(github.commentsOn(item)),
    ...('pull' in item && item.pull
      ? ours([...github.reviewsOn(item).filter(({ body }) => body), ...github.reviewCommentsOn(item)])
      : []),
  ];
  // A post's own key is its last marker.
  const keys = posts.map(
    ({ body }) => [...body.matchAll(/<!-- repokeeper:([\w./-]+) -->/g)].at(-1)?.[1] ?? body,
  );
  for (const key of new Set(keys.filter((one, index) => keys.indexOf(one) !== index))) {
    yield { rule: 'said once', detail: `#${item.number} has ${key} twice` };
  }
}

function* undoings({ github }: App, item: Item, entries: Entry[]): Generator<Violation> {
  // The author's edits of the description and replies in review threads are not in the timeline.
  const replies = 'pull' in item && item.pull ? github.reviewCommentsOn(item) : [];
  const unlisted = [
    ...replies.map(({ author, createdAt }) => ({ by: author, at: createdAt })),
    item.lastEdit,
  ];
  for (const [index, entry] of entries.entries()) {
    if (!entry.byUs) continue;
    const before = entries.slice(0, index);
    const isAboutState = ({ event }: Entry) => event === 'closed' || event === 'reopened';
    const last = entry.label
      ? before.findLast(({ label }) => label === entry.label)
      : isAboutState(entry) && before.findLast(isAboutState);
    // Whoever adds `needs-info` asks for the author's answer, and that takes it off.
    const since = last ? before.slice(before.indexOf(last)) : [];
    const wasAnswered =
      since.some(({ event, byAuthor }) => byAuthor || event === 'committed') ||
      (last && unlisted.some((deed) => deed?.by === item.author && deed.at >= last.at));
    if (entry.event === 'unlabeled' && entry.label === 'needs-info' && wasAnswered) continue;
    // A close after a person's reopening needs a new warning, which the next rule asks for.
    if (last && !last.byUs && entry.event !== 'closed') {
      yield {
        rule: 'person outranks',
        detail: `#${item.number}: ${entry.event} ${entry.label ?? ''} after a person's ${last.event}`,
      };
    }
  }
}

function* unwarnedCloses(item: Item, entries: Entry[]): Generator<Violation> {
  const isActivity = ({ event, byUs }: Entry) =>
    !byUs && ['commented', 'reopened', 'committed', 'head_ref_force_pushed', 'reviewed'].includes(event);
  for (const [index, { event, byUs, at }] of entries.entries()) {
    if (event !== 'closed' || !byUs) continue;
    const before = entries.slice(0, index);
    const since = before.slice(before.findLastIndex(isActivity) + 1);
    // The date that a reader sees, not the one in the marker.
    const dates = since.flatMap(
      ({ byUs: isOurs, body }) =>
        (isOurs && /\d{4}-\d\d-\d\d/.exec(body.replace(/<!--.*?-->/g, ''))?.[0]) || [],
    );
    if (!dates.some((date) => date <= at))
      yield {
        rule: 'warned before closing',
        detail: `#${item.number} closed at ${at}; announced: ${dates.join()}`,
      };
  }
}

async function* unfinished(app: App, item: Item): AsyncGenerator<Violation> {
  if (item.state !== 'open') return;
  const record = await app.record(item);
  const kind = 'pull' in item && item.pull ? 'review' : 'triage';
  const job = record?.jobs[kind];
  const owing = Object.entries(record?.jobs ?? {}).filter(([, { attempt, deferred }]) => attempt ?? deferred);
  if (!job?.finished || owing.length > 0) {
    yield {
      rule: 'decided',
      detail: `#${item.number}: ${kind} is ${job?.state ?? 'not done'}; owed: ${owing.map(([name]) => name).join()}`,
    };
    return;
  }
  // Decided means decided on what stands there now: asked once more, the job has nothing to say.
  const writesBefore = app.github.writes.length;
  await app.queue.enqueue(app.task(kind, item));
  await app.drainQueue();
  const late = app.github.writes.slice(writesBefore).map(({ operation }) => operation);
  if (late.length > 0)
    yield { rule: 'decided', detail: `#${item.number}: ${kind} still had to ${late.join()}` };
}

export async function violationsIn(app: App, items: Item[]): Promise<Violation[]> {
  const violations: Violation[] = [];
  for (const item of items) {
    const entries = entriesOf(app, item);
    violations.push(...repeats(app, item), ...undoings(app, item, entries), ...unwarnedCloses(item, entries));
    for await (const violation of unfinished(app, item)) violations.push(violation);
  }
  return violations;
}
