/** The reply to `/repokeeper explain`. It is public, so it holds no costs, times, ids or error messages. */
import { readRunsOf } from '../../core/run-record.ts';
import { isOurLabel, isConfidential, type Conversation } from '../../core/subject.ts';
import { explainItem, type ExplainedJob } from '../../explain.ts';
import { NEEDS_HUMAN } from '../../core/plan.ts';
import { codeSpan, safeLine } from '../../github/safe-markdown.ts';
import type { ReadContext, Section } from '../../job.ts';

export const EXPLAIN_KEY = 'explain';

/** Together they keep the longest reply well under GitHub's limit. */
const MAX_LINES_A_SECTION = 8;
const MAX_LINE_CHARACTERS = 400;
const MAX_PATH_CHARACTERS = 120;

function renderLine({ path, text }: Section['lines'][number]): string {
  const place = path ? `${codeSpan(path.slice(-MAX_PATH_CHARACTERS))} ` : '';
  return `- ${place}${safeLine(text, MAX_LINE_CHARACTERS)}`;
}

function renderJob({ job, state, summary, engine, stages, sections }: ExplainedJob): string[] {
  if (summary === undefined && sections.length === 0 && state !== NEEDS_HUMAN) return [];
  const sentences = [
    summary && safeLine(summary, MAX_LINE_CHARACTERS),
    engine === 'evidence' && 'No model was used.',
    state === NEEDS_HUMAN && 'It waits for a maintainer.',
  ];
  const steps = stages
    .slice(0, MAX_LINES_A_SECTION)
    .map((name) => codeSpan(name.slice(0, MAX_PATH_CHARACTERS)));
  return [
    `### ${job[0]?.toUpperCase()}${job.slice(1)}`,
    sentences.filter(Boolean).join(' '),
    steps.length > 0 ? `Stages: ${steps.join(', ')}` : '',
    ...sections
      .filter(({ isPrivate }) => !isPrivate)
      .flatMap(({ title, lines }) => {
        const more =
          lines.length > MAX_LINES_A_SECTION ? [`- and ${lines.length - MAX_LINES_A_SECTION} more`] : [];
        return [`**${title}**`, [...lines.slice(0, MAX_LINES_A_SECTION).map(renderLine), ...more].join('\n')];
      }),
  ];
}

/** With no record, as in a workflow, the timeline is all that is left of earlier runs. */
function describeTimeline(conversation: Conversation): string {
  const { item, events } = conversation;
  const links = events.flatMap(({ kind, id, markers: [key] }) => {
    if (!key || key === EXPLAIN_KEY || key.startsWith('command/')) return [];
    return kind === 'reviewed'
      ? `- [a review](${item.url}#pullrequestreview-${id})`
      : `- [a comment](${item.url}#issuecomment-${id})`;
  });
  const labels = item.labels.filter((label) => isOurLabel(conversation, label));
  const lines = [
    ...links.slice(-MAX_LINES_A_SECTION),
    ...labels.map((label) => `- the label ${codeSpan(label)}`),
  ];
  if (lines.length === 0) return 'Repokeeper has decided nothing here yet.';
  return `Repokeeper has no record of its earlier runs here, so it can show only what it posted:\n\n${lines.join('\n')}`;
}

/** Undefined for an item that may report a vulnerability. */
export async function explainForComment(context: ReadContext): Promise<string | undefined> {
  const { jobs, store, record } = context;
  const conversation = await context.conversation();
  if (isConfidential(conversation.item, record)) return undefined;
  const runs = record ? await readRunsOf(store, record.repositoryId, record.number) : [];
  // What was decided in shadow mode was never meant to be seen, and may not have marked the item as confidential.
  const liveRuns = runs.filter(({ shadow }) => !shadow);
  const explained = record ? explainItem(jobs, record, liveRuns) : [];
  return explained.flatMap(renderJob).filter(Boolean).join('\n\n') || describeTimeline(conversation);
}
