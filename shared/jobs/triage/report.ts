/** An issue as the stages see it, wherever it came from. */
import { shortenReport } from '../../code/shorten-report.ts';
import { mentionsVulnerability } from '../../text/vulnerability.ts';
import type { Project } from './project.ts';
import { withoutTemplateText } from './templates.ts';

export interface Message {
  from: 'reporter' | 'maintainer' | 'bot';
  text: string;
}

export interface Report {
  /** `owner/name`, or `local/<folder>`. */
  repository: string;
  repositoryUrl: string | undefined;
  number: number;
  title: string;
  body: string;
  /** Those that people set. Our own say nothing about the report. */
  labels: string[];
  /** Our questions and notices, and what the reporter and maintainers wrote, oldest first. */
  exchange: Message[];
  project: Project;
}

const TITLE_CHARACTERS = 1000;
const BODY_CHARACTERS = 20_000;
const EXCHANGE_CHARACTERS = 24_000;
/** Half from each end: the first answers hold the facts, the last ones the state of things. */
const MAX_MESSAGES = 16;

export function repliesIn({ exchange }: Pick<Report, 'exchange'>): string[] {
  return exchange.filter(({ from }) => from === 'reporter').map(({ text }) => text);
}

/** What the reporter wrote below the title: the body without its template, then each reply. */
export function ownTexts(report: Report): string[] {
  return [withoutTemplateText(report.body, report.project.templates), ...repliesIn(report)];
}

export function readsAsVulnerability(report: Report): boolean {
  return mentionsVulnerability([report.title, ...ownTexts(report)]);
}

/** One section a message, so that nobody's text can pose as another's. `share` scales the limits down. */
export function reportSections({ title, body, exchange, project }: Report, share = 1) {
  const messages = exchange.filter(
    (_, index) => index < MAX_MESSAGES / 2 || index >= exchange.length - MAX_MESSAGES / 2,
  );
  const messageCharacters = Math.floor((share * EXCHANGE_CHARACTERS) / messages.length);
  const written = withoutTemplateText(body, project.templates, { keepPrompts: true });
  return {
    issue_title: shortenReport(title, TITLE_CHARACTERS),
    issue_body: shortenReport(written, share * BODY_CHARACTERS),
    ...Object.fromEntries(
      messages.map(({ from, text }, index) => [
        `message_${index + 1}_from_${from}`,
        shortenReport(text, messageCharacters),
      ]),
    ),
  };
}
