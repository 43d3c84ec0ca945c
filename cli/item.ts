import { commentsIn } from '../shared/core/subject.ts';
import { readItemFile, type LoadedItem } from './item-file.ts';
import { parseItemReference, type ItemReference } from './item-reference.ts';
import type { Terminal } from './terminal.ts';

async function readFromGitHub(
  terminal: Terminal,
  { repository, number }: ItemReference,
): Promise<LoadedItem> {
  const [{ withLocalServices }, { connect }, { readConversation }] = await Promise.all([
    import('./local.ts'),
    import('../shared/runner/connect.ts'),
    import('../shared/github/conversation.ts'),
  ]);
  return withLocalServices(terminal, async (services) => {
    const { github } = await connect(services, repository);
    const conversation = await readConversation(github, number);
    const { title, body, labels, author } = conversation.item;
    const comments = commentsIn(conversation).map((comment) => ({
      author: comment.actor?.login,
      body: comment.body ?? '',
    }));
    return { title, body, number, repository: github.fullName, labels, author: author.login, comments };
  });
}

/** An `<item>` argument: a GitHub address, `owner/name#N`, or a file. */
export function loadItem(terminal: Terminal, argument: string): Promise<LoadedItem> {
  const reference = parseItemReference(argument);
  return reference ? readFromGitHub(terminal, reference) : readItemFile(terminal, argument);
}
