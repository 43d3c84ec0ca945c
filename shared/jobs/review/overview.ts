/** What the summary says of the change as a whole, joined from the parts of this review and from earlier ones. */
import type { Background } from './advice/prompts.ts';
import type { Answer } from './advice/stages.ts';
import type { Ledger } from '../../review-ledger.ts';

const MAX_SUMMARY_CHARACTERS = 500;
const MAX_LOOK_FIRST = 3;
const MAX_REASON_CHARACTERS = 150;

export function overviewOf(
  answers: Answer[],
  earlier: Ledger,
  { files, steps }: Background,
): Pick<Ledger, 'overview' | 'lookFirst' | 'steps'> {
  const summary = answers.find((answer) => answer.summary)?.summary.slice(0, MAX_SUMMARY_CHARACTERS);
  // The earlier choice comes first, since it was made with more of the change in sight.
  const named = [...(earlier.lookFirst ?? []), ...answers.flatMap((answer) => answer.look_first ?? [])];
  const judged = answers.flatMap((answer) => answer.spec_steps ?? []);
  return {
    overview: summary ? [summary] : earlier.overview,
    lookFirst: named
      .filter(({ file }, index) => named.findIndex((other) => other.file === file) === index)
      .filter(({ file }) => files.some(({ path }) => path === file))
      .slice(0, MAX_LOOK_FIRST)
      .map(({ file, why }) => ({ file, why: why.slice(0, MAX_REASON_CHARACTERS) })),
    steps: steps.map((text, index) => {
      const verdicts = judged.filter(({ step }) => step === index + 1);
      const before = earlier.steps?.find((step) => step.text === text)?.done;
      return { text, done: verdicts.length > 0 ? verdicts.some(({ done }) => done) : before };
    }),
  };
}
