/** The comments. Text from a model or a repository is sanitised here; the maintainers' own texts are not. */
import type { Answer } from '../../answering/answer.ts';
import { answerText } from '../../answering/messages.ts';
import { linkTo, type Place } from '../../github/permalinks.ts';
import { codeSpan, safeMarkdown, paragraphs, folded } from '../../github/safe-markdown.ts';
import { maskSecrets } from '../../text/secrets.ts';
import {
  likelyFiles,
  NOT_APPLICABLE,
  specOf,
  type StoredTriage,
  type Exploration,
  type TriageResult,
  type WorkableSpec,
} from './result.ts';

const MAX_LISTED_FILES = 10;
const QUESTION_CHARACTERS = 3000;
const PARAGRAPH_CHARACTERS = 2000;
const LIST_CHARACTERS = 6000;

export const NOTICE_WITHDRAWN =
  'This issue was going to be closed automatically. That notice has been withdrawn.';
export const ANALYSIS_WITHDRAWN =
  'The issue has changed, and the analysis that stood here no longer applies.';

export function closingNotice(reason: string, closesOn: string): string {
  return paragraphs(
    reason,
    `It will be closed on ${closesOn}. If that is a mistake, reply here: any reply stops the closing.`,
  );
}

export function questionText(question: string, repositoryUrl: string | undefined): string {
  return safeMarkdown(question, { maxCharacters: QUESTION_CHARACTERS, repositoryUrl });
}

/** Why a fix spec is not handed to a coding agent. */
export type Hold =
  | { reason: 'open fix'; number: number }
  | { reason: 'assigned' | 'needs a decision' | 'uncertain' | 'not compared' };

type Explored = TriageResult & { exploration: Exploration };

/** `isRaw` leaves the model's text as it is, but for secrets. Such text must never be posted. */
function writerFor(repositoryUrl: string | undefined, commit: string | null, isRaw = false) {
  const clean = (text: string, maxCharacters: number) =>
    isRaw ? maskSecrets(text) : safeMarkdown(text, { maxCharacters, repositoryUrl });
  return {
    prose: (text: string) => clean(text, PARAGRAPH_CHARACTERS),
    steps: (texts: string[]) =>
      clean(texts.map((text, index) => `${index + 1}. ${text.trim()}`).join('\n'), LIST_CHARACTERS),
    /** The cited lines, then each of the files that has none. */
    places(citations: Place[], paths: string[] = []) {
      const uncited = paths.filter((path) => !citations.some((citation) => citation.path === path));
      const places = [...citations, ...uncited.map((path) => ({ path }))];
      const shown = places
        .slice(0, MAX_LISTED_FILES)
        .map((place) => `- ${linkTo(repositoryUrl, commit, place)}`)
        .filter((line) => line.length < PARAGRAPH_CHARACTERS);
      const hidden = places.length - shown.length;
      return [...shown, ...(hidden > 0 ? [`- and ${hidden} more`] : [])].join('\n');
    },
  };
}
type Writer = ReturnType<typeof writerFor>;

/** A result stored by 0.1.0 has no hand-off. */
function describeSpec(spec: WorkableSpec, result: StoredTriage, write: Writer): string {
  const { summary, implementation_plan: plan, testing_strategy: testing } = spec;
  const {
    reproduction = [],
    locations = [],
    related_files: related = [],
    conventions = [],
    test_command: command,
  } = result.handoff ?? {};
  const framework = testing.framework === NOT_APPLICABLE ? '' : ` (${testing.framework})`;
  const section = (title: string, content: string) => content && `**${title}**\n\n${content}`;
  return paragraphs(
    section('A maintainer must decide first', write.prose(result.exploration?.decision ?? '')),
    section(
      'Problem',
      paragraphs(...[summary.problem, summary.root_cause, summary.context].map(write.prose)),
    ),
    section('Reproduction', write.steps(reproduction)),
    section('Where', write.places(locations, plan.files_to_modify)),
    section('Steps', write.steps(plan.steps)),
    '**Verification**',
    testing.test_file !== NOT_APPLICABLE && `Test: ${codeSpan(testing.test_file)}${framework}`,
    command ? `Run: ${codeSpan(command)}` : undefined,
    write.prose(testing.expected_behavior),
    write.steps(testing.verification_steps),
    section('Related files', write.places([], related)),
    section('Conventions to follow', write.places([], conventions)),
  );
}

/** For a coding agent, which needs a failing input exactly as it was written. */
export function specBrief(spec: WorkableSpec, result: StoredTriage, repositoryUrl: string): string {
  return describeSpec(spec, result, writerFor(repositoryUrl, result.evidence.commit, true));
}

const NEXT_STEPS = {
  assigned: 'It has been assigned to someone.',
  'needs a decision': 'A maintainer needs to decide something before it can be fixed.',
  'not compared': 'It could not be compared with earlier issues, so a maintainer should do that first.',
  uncertain: 'This is only a guess, so a maintainer should confirm it first.',
};

const READY = 'It is ready for someone to work on.';

export function isReadyComment(body: string): boolean {
  return body.includes(`\n${READY}`);
}

function nextStep(hold: Hold | undefined): string {
  if (!hold) return READY;
  return hold.reason === 'open fix' ? `A fix is proposed in #${hold.number}.` : NEXT_STEPS[hold.reason];
}

function describeCause(result: Explored, hold: Hold | undefined, write: Writer): string {
  const { comment, exploration_notes: notes, citations, decision } = result.exploration;
  const { effort_estimate: effort, effort_reasoning: reasons } = result.triage_metadata;
  const spec = specOf(result);
  return paragraphs(
    `**${result.triage_metadata.quality === 'FEATURE' ? 'Plan' : 'Likely cause'}.** ${write.prose(comment || (spec?.summary.root_cause ?? notes))}`,
    write.places(citations, likelyFiles(result)),
    `${nextStep(hold)} Nothing more is needed from you.`,
    decision && `**To decide.** ${write.prose(decision)}`,
    folded(
      spec ? 'Fix spec and effort' : 'Effort',
      paragraphs(
        `**Effort: ${effort.toLowerCase()}.** ${write.prose(reasons)}`,
        spec && describeSpec(spec, result, write),
      ),
    ),
  );
}

const FOR_A_MAINTAINER = 'The issue stays open, and a maintainer has been asked to look at it.';

function describeFindings(result: Explored, hold: Hold | undefined, write: Writer): string {
  const { outcome, comment, exploration_notes: notes, citations, ...exploration } = result.exploration;
  if (outcome === 'cause_found') return describeCause(result, hold, write);
  if (outcome === 'already_fixed' || outcome === 'by_design') {
    return paragraphs(
      `**This may be ${outcome === 'by_design' ? 'intended' : 'fixed already'}.** ${write.prose(comment || notes)}`,
      write.places(citations),
      exploration.fixed_in && `The change was made in ${exploration.fixed_in}.`,
      `${FOR_A_MAINTAINER} If this does not match what you see, please say so here.`,
    );
  }
  const ranked = result.evidence.files.slice(0, 5).map(({ path }) => path);
  const examined = exploration.related_files.length > 0 ? exploration.related_files : ranked;
  return paragraphs(
    `**No cause was found** by an automatic look at the code. ${FOR_A_MAINTAINER}`,
    folded('What was examined', paragraphs(write.prose(notes), write.places([], examined))),
  );
}

/** For the reporter: what we found and what happens next. What only a developer needs is folded. */
export function analysisComment(
  result: Explored,
  hold: Hold | undefined,
  repositoryUrl: string | undefined,
): string {
  const { commit } = result.evidence;
  return paragraphs(
    describeFindings(result, hold, writerFor(repositoryUrl, commit)),
    commit !== null && `<sub>Automatic triage at ${commit.slice(0, 7)}. It can be wrong.</sub>`,
  );
}

const ANSWER_FOOTER_START = '<sub>An automatic answer';

export function isAnswerComment(body: string): boolean {
  return body.includes(`\n${ANSWER_FOOTER_START}`);
}

export function answerComment(answer: Answer, repositoryUrl: string | undefined): string {
  return paragraphs(
    answerText(answer, repositoryUrl),
    `${ANSWER_FOOTER_START}, which can be wrong. If it does not help, ask further with \`/repokeeper ask\`, or wait for a maintainer.</sub>`,
  );
}
