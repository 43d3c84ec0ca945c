/** What the summary says of the change as a whole, joined from the parts of this review and from earlier ones. */
import type { Advice } from './advice/advise.ts';
import { changedCount } from './advice/parts.ts';
import type { Background } from './advice/prompts.ts';
import type { ChangedFile } from './change-set.ts';
import type { Ledger } from '../../review-ledger.ts';

const MAX_SUMMARY_CHARACTERS = 500;
const MAX_LOOK_FIRST = 3;
const MAX_REASON_CHARACTERS = 150;

export type Overview = Pick<Ledger, 'overview' | 'lookFirst' | 'steps'>;

/** The most changed lines of source first, then the most of any kind. */
function byWeight(first: ChangedFile[], second: ChangedFile[]): number {
  const size = (files: ChangedFile[]) => files.reduce((sum, file) => sum + changedCount(file), 0);
  const sourceSize = (files: ChangedFile[]) => size(files.filter(({ kind }) => kind === 'source'));
  return sourceSize(second) - sourceSize(first) || size(second) - size(first);
}

export function overviewOf(
  answers: Advice['answers'],
  earlier: Overview,
  { files, steps }: Background,
): Overview {
  const summary = answers
    .toSorted((first, second) => byWeight(first.files, second.files))
    .find((answer) => answer.summary)
    ?.summary.slice(0, MAX_SUMMARY_CHARACTERS);
  const filesAt = ({ file }: { file: string }) => files.filter(({ path }) => path === file);
  const chosen = answers.flatMap((answer) => answer.look_first ?? []);
  // No part could rank its files against those of another.
  if (answers.length > 1) chosen.sort((first, second) => byWeight(filesAt(first), filesAt(second)));
  // The earlier choice comes first, since it was made with more of the change in sight.
  const named = [...(earlier.lookFirst ?? []), ...chosen];
  const judged = answers.flatMap((answer) => answer.spec_steps ?? []);
  return {
    overview: summary ? [summary] : earlier.overview,
    lookFirst: named
      .filter(({ file }, index) => named.findIndex((other) => other.file === file) === index)
      .filter((place) => filesAt(place).length > 0)
      .slice(0, MAX_LOOK_FIRST)
      .map(({ file, why }) => ({ file, why: why.slice(0, MAX_REASON_CHARACTERS) })),
    steps: steps.map((text, index) => {
      const verdicts = judged.filter(({ step }) => step === index + 1);
      const before = earlier.steps?.find((step) => step.text === text)?.done;
      return { text, done: verdicts.length > 0 ? verdicts.some(({ done }) => done) : before };
    }),
  };
}
