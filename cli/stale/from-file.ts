import * as v from 'valibot';
import { markersIn } from '../../shared/core/marker.ts';
import type { Conversation } from '../../shared/core/subject.ts';
import { parseJsonInput } from '../../shared/core/validate.ts';
import { RestIssueSchema, RestTimelineSchema, toConversation } from '../../shared/github/rest-shapes.ts';
import { MEGABYTE, readTextFile } from '../read-file.ts';
import type { Terminal } from '../terminal.ts';

const MAX_FILE_BYTES = 200 * MEGABYTE;

/** An event that we do not know is passed over, so a mistyped `Commented` would hide a reply. */
const TimelineSchema = v.pipe(
  RestTimelineSchema,
  v.checkItems(
    ({ event }) => /^[a-z\d_-]+$/.test(event ?? 'commented'),
    ({ input }) => `${JSON.stringify(input.event)} is not how GitHub writes an event, such as "commented"`,
  ),
);

const ItemsSchema = v.array(v.object({ issue: RestIssueSchema, timeline: TimelineSchema }));

/** A file does not say who we are. A person can paste our marker, so only a bot's counts. */
function botLoginIn(timeline: v.InferOutput<typeof RestTimelineSchema>): string | undefined {
  for (const { user, actor, body } of timeline) {
    const { login, type } = user ?? actor ?? {};
    if (login && (type === 'Bot' || login.endsWith('[bot]')) && markersIn(body ?? '').length > 0)
      return login;
  }
  return undefined;
}

export async function readConversations(terminal: Terminal, path: string): Promise<Conversation[]> {
  const items = parseJsonInput(ItemsSchema, await readTextFile(terminal, path, MAX_FILE_BYTES), path);
  return items.map(({ issue, timeline }) =>
    toConversation(
      issue,
      timeline,
      terminal.env['REPOKEEPER_BOT_LOGIN'] || botLoginIn(timeline) || 'repokeeper[bot]',
    ),
  );
}
