import * as v from 'valibot';
import { GoneError } from '../core/errors.ts';
import { sameName, type Conversation, type Item } from '../core/subject.ts';
import { orUndefinedIfMissing } from './errors.ts';
import { readWriteLog } from './own-actions.ts';
import type { RepositoryClient } from './repository.ts';
import {
  repositoryOf,
  RestIssueSchema,
  RestTimelineSchema,
  toConversation,
  toItem,
  type RestIssue,
} from './rest-shapes.ts';
import { request } from './rest.ts';

async function readIssue(github: RepositoryClient, number: number): Promise<RestIssue> {
  const name = `${github.address.owner}/${github.address.repo}`;
  const answer = await orUndefinedIfMissing(
    request(github, 'GET /issues/{issue_number}', { issue_number: number }),
  );
  if (!answer) throw new GoneError(`${name}#${number} does not exist, or these credentials cannot see it.`);
  const issue = v.parse(RestIssueSchema, answer.data);
  // GitHub redirects to a transferred issue's new home, where we have no business.
  const home = repositoryOf(issue) ?? name;
  if (issue.number !== number || !sameName(home, name)) {
    throw new GoneError(`${name}#${number} was transferred to ${home}#${issue.number}.`);
  }
  return issue;
}

async function readTimeline(github: RepositoryClient, issue: RestIssue): Promise<Conversation> {
  const { api, address, botLogin } = github;
  const timeline = await api.paginate(
    'GET /repos/{owner}/{repo}/issues/{issue_number}/timeline',
    { ...address, issue_number: issue.number, per_page: 100 },
    (page) => v.parse(RestTimelineSchema, page.data),
  );
  return toConversation(issue, timeline, botLogin, await readWriteLog(github, issue.number));
}

export async function readItem(github: RepositoryClient, number: number): Promise<Item> {
  return toItem(await readIssue(github, number));
}

export async function readConversation(github: RepositoryClient, number: number): Promise<Conversation> {
  return readTimeline(github, await readIssue(github, number));
}

/** Reads the item and its timeline lazily, each at most once. */
export function itemReader(github: RepositoryClient, number: number) {
  let issue: Promise<RestIssue> | undefined;
  let conversation: Promise<Conversation> | undefined;
  const readOnce = () => (issue ??= readIssue(github, number));
  return {
    item: () => readOnce().then(toItem),
    conversation: () => (conversation ??= readOnce().then((read) => readTimeline(github, read))),
  };
}
