/** What triage takes from the repository's earlier issues. */
import { readEarlierAnswers } from '../../answering/earlier-answers.ts';
import { hasName, isMaintainer, type Conversation } from '../../core/subject.ts';
import type { JobTools } from '../../job.ts';
import { startSearch } from '../../similar/find.ts';
import { inquiryOf } from '../../similar/gather.ts';
import { withIndex } from '../../similar/index/item-index.ts';
import { sameThingsIn } from '../../similar/announce.ts';
import { readCurrentTeam, seemsOnTeam } from '../../similar/team.ts';
import type { EarlierIssues } from './chain.ts';

/** Undefined when the repository keeps no index of its issues. */
export async function readEarlierIssues(
  conversation: Conversation,
  tools: JobTools,
): Promise<EarlierIssues | undefined> {
  const { github, config, nowMs } = tools;
  const { author } = conversation.item;
  if (!config.duplicates.enabled || !config.duplicates.issues) return undefined;
  const inquiry = inquiryOf(conversation, tools.asOf);
  return withIndex('issues', tools, async (index) => {
    const isExempt = isMaintainer(author) || (await seemsOnTeam(index, github, author.login, nowMs));
    const search = await startSearch(index, inquiry, tools);
    return {
      nearest: search.nearest,
      readAnswers: () => readEarlierAnswers(github, search.nearest, inquiry.asOfMs),
      async findDuplicates() {
        if (isExempt) return undefined;
        const found = await search.findDuplicates();
        const hasNotice = sameThingsIn(found).length > 0;
        return hasNotice && hasName(await readCurrentTeam(github), author.login) ? undefined : found;
      },
    };
  });
}
