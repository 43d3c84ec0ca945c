/** Answers a question about an issue or a pull request, outside the threads of our findings. */
import { answerComment } from '../../answering/answer.ts';
import type { Comment } from '../../answering/comments.ts';
import { answerText, DO_NOT_KNOW } from '../../answering/messages.ts';
import { withoutAttributes } from '../../code/base-attributes.ts';
import type { FileDiff } from '../../code/diff.ts';
import { forcedRun, type Effect } from '../../core/effect.ts';
import { withoutMarkers } from '../../core/marker.ts';
import { NEEDS_HUMAN } from '../../core/plan.ts';
import { listPullFiles, readPullRequest } from '../../github/pulls.ts';
import { SUMMARY_KEY } from '../../review-ledger.ts';
import { ANALYSIS_KEY } from '../../spec.ts';
import { modelQuestion, QUIET, type Response, type Turn } from './turn.ts';

const SIGNS = { added: '+', removed: '-', context: ' ' };
const LOOKING_AGAIN =
  'Thank you. I will look for the cause again with that in mind, and update my analysis above.';
const ON_ITS_THREAD =
  'To dispute a finding, reply in its thread. A maintainer can tick off one that has no thread in the summary.';

/** The list of files comes first, since a long diff is cut. */
function diffText(files: FileDiff[]): string {
  const patches = files.flatMap(({ path, hunks }) => [
    `# ${path}`,
    ...hunks.flatMap(({ lines }) => [
      `@@ line ${lines[0]?.newLine}`,
      ...lines.map(({ kind, text }) => SIGNS[kind] + text),
    ]),
  ]);
  return [`Changed: ${files.map(({ path }) => path).join(', ')}`, ...patches].join('\n');
}

/** Triage reads the objection from the comment whose id it is given. */
function afterObjection(turn: Turn, earlier: Comment | undefined): Response | undefined {
  const { item } = turn.conversation;
  const { config, record } = turn.tools;
  if (!earlier) return undefined;
  if (item.isPullRequest) return { verdict: 'referred', reply: ON_ITS_THREAD };
  if (!item.isOpen || !config.triage.enabled || record?.jobs.triage?.state === NEEDS_HUMAN) return undefined;
  const { effects, flags } = forcedRun('triage', item.number, 'objection', turn.comment.id);
  const notReady: Effect = { type: 'labels', add: [], remove: [config.labels.readyForCode] };
  return { verdict: 'exploring', reply: LOOKING_AGAIN, effects: [...effects, notReady], flags };
}

export async function respondAboutItem(turn: Turn): Promise<Response> {
  const { comment, comments, conversation, how, tools } = turn;
  const { github, model } = tools;
  const { isPullRequest, number, title, body } = conversation.item;
  const [pull, files = []] = isPullRequest
    ? await Promise.all([
        readPullRequest(github, number),
        comment.threadId ? [] : listPullFiles(github, number),
      ])
    : [];
  const earlier = comments.findLast(({ markers }) =>
    markers.includes(isPullRequest ? SUMMARY_KEY : ANALYSIS_KEY),
  );
  const paths = comment.path ? [comment.path] : files.map(({ path }) => path);
  const question = {
    ...modelQuestion({ ...turn, comments: comments.filter((one) => one !== earlier) }, paths),
    item: `${title}\n${body}`,
    earlierResult: earlier && withoutMarkers(earlier.body),
    diff: comment.hunk ? `# ${comment.path}\n${comment.hunk}` : pull && diffText(files),
  };
  const { kind, answer } = await tools.stage(`answer-${comment.id}`, async () =>
    answerComment(question, {
      model,
      checkout: pull ? withoutAttributes(await tools.checkout(pull.head)) : await tools.checkout(),
    }),
  );
  if (kind === 'nothing' && how !== 'ask') return QUIET;
  return (
    (kind === 'objection' && afterObjection(turn, earlier)) ||
    (answer
      ? { verdict: 'answered', reply: answerText(answer, github.url) }
      : { verdict: 'unknown', reply: DO_NOT_KNOW })
  );
}
