/** The gate: rules first, then the model. Nothing here reads the code. */
import { hasSecurityLabel } from '../../core/confidential.ts';
import type { Model } from '../../core/ports.ts';
import type { Config } from '../../config/schema.ts';
import { repliesIn, reportSections, type Report } from './report.ts';
import type { Quality } from './result.ts';
import { isBlank, isFeatureRequest, mayBeTemplateTitle, mentionsVulnerability } from './rules.ts';
import { QUALITY, type QualityAnswer } from './stages.ts';

function byRule(quality: Quality, reasoning: string, vulnerability = false): QualityAnswer {
  return {
    quality,
    reasoning,
    vulnerability,
    comment: '',
    already_asked: false,
    other_problem: false,
    labels: [],
  };
}

/** Fixed, because the model's own words about a weakness would be an analysis of it. */
const VULNERABILITY = byRule('OK', 'It may report a vulnerability, so it is left to a maintainer.', true);

async function isBlankReport(report: Report): Promise<boolean> {
  const texts = [report.body, ...repliesIn(report)];
  if (isBlank(report.title, texts)) return true;
  if (!report.readTemplates || !mayBeTemplateTitle(report.title)) return false;
  return isBlank(report.title, texts, await report.readTemplates());
}

function readsAsVulnerability(report: Report): boolean {
  return mentionsVulnerability([report.title, report.body, ...repliesIn(report)]);
}

function judgeByRules(report: Report, config: Config): QualityAnswer {
  if (readsAsVulnerability(report)) return VULNERABILITY;
  return isFeatureRequest(report.title, report.body, report.labels, config.labels.feature)
    ? byRule('FEATURE', 'Its form, title or labels mark it as a feature request.')
    : byRule('OK', 'It is not blank. No model is configured, so its content was not judged.');
}

function guidanceFor({ triage }: Config): string {
  const teams = triage.teams.map(({ label, description }) => `- ${JSON.stringify(label)}: ${description}`);
  return [triage.guidance.quality, ...(teams.length > 0 ? ['Teams, by label:', ...teams] : [])]
    .join('\n')
    .trim();
}

export async function judgeQuality(
  report: Report,
  config: Config,
  model: Model | undefined,
): Promise<QualityAnswer> {
  if (await isBlankReport(report)) {
    return byRule('EMPTY', 'The title and the body hold nothing but template or filler.');
  }
  if (hasSecurityLabel(report.labels)) return VULNERABILITY;
  if (!model) return judgeByRules(report, config);

  const answer = await model.run(QUALITY, {
    untrusted: { repository: report.repository, ...reportSections(report) },
    guidance: guidanceFor(config),
  });
  if (answer.vulnerability ?? readsAsVulnerability(report)) return VULNERABILITY;

  const { question, otherProblem } = config.triage.messages;
  const draft = answer.comment.trim();
  const wasAsked = report.exchange.some(({ from }) => from === 'bot');
  if (answer.other_problem && answer.quality !== 'SPAM' && wasAsked && repliesIn(report).length > 0) {
    const comment = `${draft}\n\n${otherProblem}`.trim() || question;
    return { ...answer, quality: 'NEEDS_INFO', comment, already_asked: false };
  }
  return { ...answer, comment: answer.quality === 'NEEDS_INFO' ? draft || question : '' };
}
