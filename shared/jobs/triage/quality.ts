/** The first stage: what kind of issue it is. Rules decide only what is certain. Nothing here reads the code. */
import { cut } from '../../code/excerpts.ts';
import type { Config } from '../../config/schema.ts';
import type { Model } from '../../core/ports.ts';
import { hasSecurityLabel } from '../../core/subject.ts';
import type { Label } from '../../github/reads.ts';
import { withRules } from '../../memory/rules.ts';
import type { Entry } from '../../similar/entry.ts';
import { declaresVulnerability } from '../../text/vulnerability.ts';
import { labelChoices } from './own-labels.ts';
import { ownTexts, readsAsVulnerability, repliesIn, reportSections, type Report } from './report.ts';
import type { Quality, TriageResult } from './result.ts';
import { isBlank, isFeatureRequest, isUntitled } from './rules.ts';
import { QUALITY, type QualityAnswer } from './stages.ts';

export interface Verdict extends Omit<QualityAnswer, 'vulnerability' | 'other_problem'> {
  /** A stage that 0.1.0 saved may lack it. */
  vulnerability?: boolean;
  /** Only a model's EMPTY can lead to closing, and only a model's vulnerability is never judged again. */
  engine: TriageResult['engine'];
}

const SHOWN_ISSUES = 5;
const TITLE_CHARACTERS = 120;
/** Sent only when there are messages, which most issues do not have yet. */
const ABOUT_MESSAGES = `Judge the issue together with the reporter's answers, and never ask for what was given. Also set:
- \`already_asked\`: true if an earlier message asks for all that is still missing.
- \`other_problem\`: true if the last reply drops the problem for a different one.`;

function byRule(quality: Quality, reasoning: string): Verdict {
  const unset = { vulnerability: false, comment: '', already_asked: false, labels: [] };
  return { ...unset, quality, reasoning, engine: 'evidence' };
}

/** Fixed, because the model's own words about a weakness would be an analysis of it. */
const VULNERABILITY: Verdict = {
  ...byRule('OK', 'It may report a vulnerability, so it is left to a maintainer.'),
  vulnerability: true,
};
const BLANK = byRule('EMPTY', 'The title and the body hold nothing but template or filler.');

function isDeclaredVulnerability(report: Report): boolean {
  return hasSecurityLabel(report.labels) || declaresVulnerability(report.title, ownTexts(report));
}

function isBlankReport({ title, body, project, exchange }: Report): boolean {
  return isBlank(title, [body, ...repliesIn({ exchange })], project.templates);
}

/** What a model is not asked. A title with any word of the reporter's own is for the model to judge. */
export function certainVerdict(report: Report): Verdict | undefined {
  if (isDeclaredVulnerability(report)) return VULNERABILITY;
  const isUnfilled = isUntitled(report.title, report.project.templates) && isBlankReport(report);
  return isUnfilled ? { ...BLANK, engine: 'model' } : undefined;
}

export function judgeWithoutModel(report: Report, config: Config): Verdict {
  if (isDeclaredVulnerability(report) || readsAsVulnerability(report)) return VULNERABILITY;
  if (isBlankReport(report)) return BLANK;
  return isFeatureRequest(report.title, report.body, report.labels, config.labels.feature)
    ? byRule('FEATURE', 'Its form, title or labels mark it as a feature request.')
    : byRule('OK', 'It is not blank. No model is configured, so its content was not judged.');
}

function guidanceFor({ project }: Report, config: Config): string {
  const { guidance, teams } = config.triage;
  const lineOf = ({ name, description }: Label) =>
    `- ${JSON.stringify(name)}${description && `: ${description}`}`;
  const list = (heading: string, labels: Label[]) =>
    labels.length > 0 ? [heading, ...labels.map(lineOf)] : [];
  return [
    guidance.quality,
    ...list(
      'Add to `labels` the one team that should own the issue, if one clearly fits:',
      teams.map(({ label, description }) => ({ name: label, description })),
    ),
    ...list(
      'Add to `labels` those of these that clearly fit, at most one of each group. Go by their descriptions and by the earlier issues, not by how urgent the reporter says it is:',
      labelChoices(project.labels, config),
    ),
  ]
    .join('\n')
    .trim();
}

function describeEarlier({ number, title, labels = [] }: Entry): string {
  return `#${number} ${cut(title, TITLE_CHARACTERS)}${labels.length > 0 ? ` [${labels.join(', ')}]` : ''}`;
}

export async function judgeQuality(
  report: Report,
  nearest: Entry[],
  config: Config,
  model: Model,
): Promise<Verdict> {
  const { other_problem: isOtherProblem, ...answer } = await model.run(QUALITY, {
    untrusted: {
      project: `${report.repository}\n${report.project.about}`.trim(),
      ...(nearest.length > 0 && {
        earlier_issues: nearest.slice(0, SHOWN_ISSUES).map(describeEarlier).join('\n'),
      }),
      ...(report.labels.length > 0 && { issue_labels: report.labels.join(', ') }),
      ...reportSections(report),
    },
    facts: report.exchange.length > 0 ? ABOUT_MESSAGES : undefined,
    guidance: withRules(guidanceFor(report, config), config.rules),
  });
  if (answer.vulnerability ?? readsAsVulnerability(report)) return { ...VULNERABILITY, engine: 'model' };

  const verdict: Verdict = { ...answer, vulnerability: false, engine: 'model' };
  const { question, otherProblem } = config.triage.messages;
  const draft = answer.comment.trim();
  const wasAsked = report.exchange.some(({ from }) => from === 'bot');
  if (isOtherProblem && answer.quality !== 'SPAM' && wasAsked && repliesIn(report).length > 0) {
    const comment = `${draft}\n\n${otherProblem}`.trim() || question;
    return { ...verdict, quality: 'NEEDS_INFO', comment, already_asked: false };
  }
  return { ...verdict, comment: answer.quality === 'NEEDS_INFO' ? draft || question : '' };
}
