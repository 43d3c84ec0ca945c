import { labelMatcher } from '../../config/labels.ts';
import type { Config } from '../../config/schema.ts';
import {
  hasName,
  isMaintainer,
  isOurLabel,
  lastLabelEvent,
  sameName,
  hasSecurityLabel,
  type Conversation,
} from '../../core/subject.ts';
import { DAY_MS } from '../../core/time.ts';
import { canTriage, readRole } from '../../github/reads.ts';
import type { Repository } from '../../github/repository.ts';
import type { Job, ReadContext } from '../../job.ts';
import { withMemory } from '../../memory/rules.ts';
import { noticesIn } from '../../similar/notices.ts';
import { workUnderWay } from './accept.ts';
import { decideTriage, type TriageSubject } from './decide.ts';
import { readEarlierIssues } from './earlier.ts';
import {
  isClosingNoticeKey,
  isQuestionKey,
  objectorOf,
  versionOf,
  MemorySchema,
  type TriageMemory,
} from './history.ts';
import { groupedLabels } from './labels.ts';
import { lateNeedsTriageRemoval } from './own-labels.ts';
import { projectOnGitHub } from './project.ts';
import { readTriageCommands } from './requests.ts';
import type { TriageResult } from './result.ts';

interface Subject extends TriageSubject {
  objector: string | undefined;
  /** In the fingerprint, so that a choice made while the model thinks drops the plan that would contradict it. */
  labelChoices: string[];
  isNeedsTriageLate: boolean;
}

async function isSelfTriaged(conversation: Conversation, github: Repository): Promise<boolean> {
  const { author, labels } = conversation.item;
  // It stays so when the labels are replaced later.
  const hasOwnLabel =
    conversation.events.some(
      ({ kind, actor }) => kind === 'labeled' && sameName(actor?.login, author.login),
    ) || labels.some((label) => lastLabelEvent(conversation, label) === undefined);
  if (!hasOwnLabel) return false;
  // A form labels anyone's issue in their name, and a private member of the organisation looks like anyone.
  return isMaintainer(author) || canTriage(await readRole(github, author.login));
}

/**
 * A comment can be an answer, but it starts no triage of an issue that we never took up: a "same here" under
 * an old report must not bring a question and a closing date. Nor does it repeat one that left only a label.
 */
function isMereTalk(conversation: Conversation, { task, record, config, nowMs }: ReadContext): boolean {
  const { item, events } = conversation;
  if (task.intent !== 'reply' || record?.jobs.triage || hasSecurityLabel(item.labels)) return false;
  const mayBeAnswer =
    noticesIn(conversation).length > 0 ||
    events.some(({ markers }) => markers.some((key) => isQuestionKey(key) || isClosingNoticeKey(key))) ||
    [config.labels.needsInfo, config.labels.autoClose].some((label) => hasName(item.labels, label));
  if (mayBeAnswer) return false;
  return nowMs - item.createdAtMs > DAY_MS || item.labels.some((label) => isOurLabel(conversation, label));
}

/** What others did with the labels that change what we may write. */
function labelChoicesIn({ events }: Conversation, config: Config): string[] {
  const groups = groupedLabels(config);
  const isAllowed = labelMatcher(config.triage.allowedLabels);
  return events.flatMap(({ kind, actor, label }) =>
    label && !actor?.isUs && (hasName(groups, label) || isAllowed(label) || hasSecurityLabel([label]))
      ? `${kind} ${label}`
      : [],
  );
}

export const triageJob: Job<Subject, TriageResult, TriageMemory> = {
  memorySchema: MemorySchema,

  async read(context) {
    const { config, github, forced, previous } = context;
    const conversation = await context.conversation();
    if (!forced && isMereTalk(conversation, context)) return { skip: 'A comment starts no triage.' };
    return {
      conversation,
      repository: github.fullName,
      repositoryUrl: github.url,
      botLogin: github.botLogin,
      isSelfTriaged: await isSelfTriaged(conversation, github),
      objector: objectorOf(conversation, config),
      labelChoices: labelChoicesIn(conversation, config),
      isNeedsTriageLate: lateNeedsTriageRemoval(previous.memory?.decision, conversation, config).length > 0,
    };
  },

  fingerprint: ({ conversation, objector, isSelfTriaged, labelChoices, repository, isNeedsTriageLate }) => [
    versionOf(conversation).reportId,
    objector,
    isSelfTriaged,
    labelChoices,
    // These are left out when there is none, so that a plan saved by an earlier release still matches.
    ...[workUnderWay(conversation, repository) ?? []].flat(),
    ...(isNeedsTriageLate ? ['needs triage'] : []),
  ],

  decide: async (subject, tools) =>
    decideTriage(subject, await withMemory(tools), {
      readProject: () => projectOnGitHub(tools.github),
      readCommands: () => readTriageCommands(tools.github, subject.conversation),
      readEarlier: () => readEarlierIssues(subject.conversation, tools),
    }),

  // Stops the clocks that would close it, also those not there yet: the failed plan may have set its labels.
  onGiveUp: (_, { config: { labels } }) => [
    { type: 'labels', add: [], remove: [labels.autoClose, labels.needsInfo] },
  ],
};
