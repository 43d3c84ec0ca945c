import { linkTo } from '../github/permalinks.ts';
import { safeMarkdown, paragraphs } from '../github/safe-markdown.ts';
import type { Answer } from './answer.ts';

export const DO_NOT_KNOW = "I don't know. I found nothing in this repository that settles it.";

const ANSWER_CHARACTERS = 4000;

/** Markdown that is safe to post. Its only live links are the sources that code has checked. */
export function answerText(
  { text, commit, sources, issues }: Answer,
  repositoryUrl: string | undefined,
): string {
  const links = [
    ...sources.map((source) => linkTo(repositoryUrl, commit, source)),
    ...issues.map((number) => `#${number}`),
  ];
  return paragraphs(safeMarkdown(text, { maxCharacters: ANSWER_CHARACTERS }), `Sources: ${links.join(', ')}`);
}
