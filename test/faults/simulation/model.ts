import { reply, scriptedModel, type ScriptedRequest } from '../../support/model/index.ts';
import { qualityAnswer, specAnswer, triageAnswers } from '../../support/triage-answers.ts';
import { PULL_FILE, VERDICTS } from './people.ts';
import type { Random } from './random.ts';
import type { Workers } from './workers.ts';
import { CONFIRMS_ALL } from '../../support/review-answers.ts';

/** The newest version of a report that a text holds. */
export function revisionIn(text: string): number {
  return Math.max(0, ...[...text.matchAll(/revision-(\d+)-/g)].map((match) => Number(match[1])));
}

function answerTo({ skill, prompt }: ScriptedRequest): unknown {
  const revision = `revision-${revisionIn(prompt)}-`;
  if (skill === 'quality') {
    const verdict = VERDICTS.find((name) => prompt.includes(`verdict-${name} ${revision}`)) ?? 'OK';
    return qualityAnswer(
      verdict,
      verdict === 'NEEDS_INFO' ? { comment: `What did you run for ${revision}?` } : {},
    );
  }
  if (skill === 'spec_generator')
    return specAnswer({ rootCause: `A separator reaches Number in ${revision}.` });
  if (skill === 'duplicates') {
    const number = Number(/#(\d+)/.exec(prompt)?.[1] ?? 1);
    return { verdicts: number === 1 ? [{ number, verdict: 'duplicate', reason: 'The same fault.' }] : [] };
  }
  if (skill.startsWith('answer')) {
    const kind = prompt.lastIndexOf('That is wrong.') > prompt.lastIndexOf('Why?') ? 'objection' : 'question';
    const sources = [{ path: PULL_FILE, line: 1, quote: 'def report(rows)' }];
    const answer = { answer: 'It is never empty.', sources };
    return skill === 'answer'
      ? { comment_is: kind, known: true, ...answer }
      : { reply_is: kind, finding_is: 'wrong', ...answer };
  }
  if (skill === 'review-verify') return CONFIRMS_ALL;
  if (skill.startsWith('review')) {
    const message = '`rows.first` is nil when `rows` is empty, so the call to `total` raises.';
    return {
      summary: 'Adds a report.',
      review_comments: [{ file: PULL_FILE, line: 2, severity: 'warning', confidence: 0.9, message }],
    };
  }
  return (triageAnswers() as Record<string, unknown>)[skill];
}

/** Answers by what the report says, and sometimes fails. `onAnswer` is told which version each triage answer is about. */
export function simulatedModel(workers: Workers, random: Random, onAnswer: (revision: number) => void) {
  return scriptedModel({
    async '*'(request: ScriptedRequest) {
      const fate = await workers.fateOf('model', request.skill, { isWrite: true });
      if (fate === 'error') return reply.status(random.pick([429, 503]));
      if (fate === 'lost') return random.pick([reply.blocked(), reply.cutOff('{"qual'), 'Not JSON.']);
      // The other stages are not shown the body, or are shown other issues' too.
      if (['quality', 'code_explorer', 'spec_generator'].includes(request.skill))
        onAnswer(revisionIn(request.prompt));
      return answerTo(request);
    },
  });
}
