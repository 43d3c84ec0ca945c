import { expect, test } from 'vitest';
import { readConversation } from '../../shared/github/conversation.ts';
import { repositoryClient } from '../../shared/github/repository.ts';
import { startApp } from '../support/app.ts';

async function discussedIssue(comments: number) {
  const { github, services } = await startApp();
  const issue = github.openIssue({ title: 'It crashes' });
  const comment = () => github.comment(issue, { body: 'Same here.' });
  for (let count = 0; count < comments; count++) comment();
  const client = repositoryClient(
    services.github.api(github.installationId),
    'acme/widgets',
    github.botLogin,
  );
  const remaining = () => services.github.quota(github.installationId)?.remaining;
  return { github, issue, comment, remaining, read: () => readConversation(client, issue.number) };
}

test('reading an unchanged issue again costs nothing of the hourly limit, and a change is seen at once', async () => {
  const { github, issue, remaining, read } = await discussedIssue(2);
  const first = await read();
  expect(remaining()).toBe(4998);
  expect(await read()).toEqual(first);
  expect(remaining()).toBe(4998);

  github.editIssue(issue, { title: 'It hangs' });
  const edited = await read();
  expect([edited.item.title, edited.events.length]).toEqual(['It hangs', 3]);
});

test.each([100, 101, 200])(
  'a comment behind %i others is seen, though the pages before it are the same',
  async (count) => {
    const { comment, read } = await discussedIssue(count);
    await read();
    comment();
    expect((await read()).events).toHaveLength(count + 1);
  },
);

test('an issue that we may no longer see is not answered from memory', async () => {
  const { github, issue, read } = await discussedIssue(0);
  await read();
  github.deleteIssue(issue);
  await expect(read()).rejects.toThrow(/410/);
});
