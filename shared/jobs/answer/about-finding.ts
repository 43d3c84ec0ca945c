/** Answers a reply to a finding. The model reads the reply and the code; who may withdraw what is decided here. */
import type { Comment } from '../../answering/comments.ts';
import { answerFinding, type FindingAnswer } from '../../answering/finding/answer-finding.ts';
import { answerText, DO_NOT_KNOW } from '../../answering/messages.ts';
import { withoutAttributes } from '../../code/base-attributes.ts';
import { forcedRun, type Effect } from '../../core/effect.ts';
import { digest } from '../../core/hash.ts';
import { marker, withoutMarkers } from '../../core/marker.ts';
import { sameName } from '../../core/subject.ts';
import { readPullRequest } from '../../github/pulls.ts';
import { canWrite } from '../../github/reads.ts';
import { paragraphs } from '../../github/safe-markdown.ts';
import {
  originOf,
  proposal,
  proposalBefore,
  readKeeping,
  remember,
  whatToCommit,
} from '../../memory/keeping.ts';
import { findingKey, latestLedger, WITHDRAWN_KEY, type Entry } from '../../review-ledger.ts';
import { modelQuestion, QUIET, type Response, type Turn } from './turn.ts';

const BLOCK_STANDS =
  'This finding blocks the pull request, so it stands until a push fixes it, or a maintainer other than the author rejects it here or dismisses the review.';
const NOT_SETTLED =
  'I could not settle that from the code, so the finding stays open. A maintainer can reject it here.';

/** The note on the thread is what tells the review, which then updates its summary and its check. */
function withdrawal(entry: Entry, turn: Turn, reply: string, more: Effect[] = []): Response {
  const note: Effect = {
    type: 'thread-notes',
    notes: { [findingKey(entry)]: `**Withdrawn.** ${marker(WITHDRAWN_KEY)}` },
  };
  const { isOpen, number } = turn.conversation.item;
  const review = isOpen ? forcedRun('review', number, 'objection', turn.comment.id) : undefined;
  return {
    verdict: 'withdrawn',
    reply,
    effects: [note, ...more, ...(review?.effects ?? [])],
    flags: review?.flags,
  };
}

function afterRuling(entry: Entry, said: FindingAnswer, isWithdrawn: boolean, turn: Turn): Response {
  const { comment, conversation, tools } = turn;
  const { rule, file, code, message, blocks } = entry;
  const id = digest(rule, file, code, message).slice(0, 6);
  // Nothing that is remembered may switch off a blocking rule.
  const offer = !blocks && said.rule && (tools.isStoreKept ? proposal : whatToCommit)(said.rule);
  const keeps = !blocks && tools.isStoreKept;
  const isNew = !isWithdrawn || offer || (keeps && !tools.rejected.some((one) => one.id === id));
  if (!isNew) return QUIET;
  if (!keeps) return withdrawal(entry, turn, paragraphs('Withdrawn, for this pull request.', offer));
  return withdrawal(entry, turn, paragraphs('Withdrawn. I will not raise it on this code again.', offer), [
    {
      type: 'remember',
      rejected: { id, rule, file, code, message, ...originOf(comment, conversation.item) },
    },
  ]);
}

async function afterAgreement(rule: string, { comment, tools }: Turn): Promise<Response> {
  const { reply, change } = remember(rule, comment, await readKeeping(tools));
  return { verdict: 'remembered', reply, effects: change ? [{ type: 'remember', ...change }] : [] };
}

export async function respondAboutFinding(finding: Comment, turn: Turn): Promise<Response> {
  const { comment, comments, conversation, how, role, tools } = turn;
  const { github, model } = tools;
  const entry = latestLedger(conversation, undefined).entries.find((one) =>
    finding.markers.includes(findingKey(one)),
  );
  const path = entry?.file ?? finding.path ?? '';
  const isFromAuthor = sameName(comment.actor.login, conversation.item.author.login);
  const mayRule = canWrite(role) && !(entry?.blocks && isFromAuthor);
  const proposedRule = canWrite(role) ? proposalBefore(comment, comments) : undefined;
  const reply = {
    ...modelQuestion(turn, [path]),
    finding: { path, line: finding.line ?? entry?.line, text: withoutMarkers(finding.body) },
    isFromMaintainer: mayRule,
    proposedRule,
  };
  const said = await tools.stage(`answer-${comment.id}`, async () => {
    const { head } = await readPullRequest(github, conversation.item.number);
    return answerFinding(reply, { model, checkout: withoutAttributes(await tools.checkout(head)) });
  });

  if (proposedRule && said.agreesToRule) return afterAgreement(proposedRule, turn);
  if (said.kind === 'nothing' && how !== 'ask') return QUIET;
  const text = said.answer ? answerText(said.answer, github.url) : undefined;
  const isObjection = said.kind === 'objection';
  const isWithdrawn = finding.markers.includes(WITHDRAWN_KEY);
  if (entry && isObjection && mayRule)
    return isWithdrawn && proposedRule ? QUIET : afterRuling(entry, said, isWithdrawn, turn);
  if (entry?.status === 'open' && !isWithdrawn) {
    if (entry.blocks && isObjection) return { verdict: 'stands', reply: paragraphs(text, BLOCK_STANDS) };
    if (!entry.blocks && said.findingIs === 'wrong')
      return withdrawal(entry, turn, paragraphs(text, 'I have withdrawn the finding.'));
    if (isObjection)
      return { verdict: 'stands', reply: paragraphs(text, said.findingIs === 'unclear' && NOT_SETTLED) };
  }
  return text ? { verdict: 'answered', reply: text } : { verdict: 'unknown', reply: DO_NOT_KNOW };
}
