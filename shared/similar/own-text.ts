import { shortenReport } from '../code/shorten-report.ts';
import { formFields } from '../text/issue-form.ts';
import { maskSecrets } from '../text/secrets.ts';

/** Enough for a description and the ends of a stack trace. It bounds the index, and the cost of a query. */
const MAX_TEXT_CHARACTERS = 2000;

const SETUP_HEADING =
  /\b(environment|versions?|platforms?|operating system|os|browsers?|devices?|(system|client|debug) (info|details)\w*|installation method|package manager|checklist|code of conduct)\b/i;
const STORY_HEADING = /\b(descri|reproduc|happen|expect|actual|problem|error|logs?\b|steps)/i;
const SETUP_LINE =
  /^[\s*|>-]{0,8}([\w .()/-]{0,30}\bversion|os|operating system|platform|browser|device|arch(itecture)?|cpu|memory|shell)[\s*]{0,4}[:|=]|^[\s*|>-]{0,8}[\w .@/-]{1,30}[:|=][\s*`]{0,4}[v^~]?\d+\.\d[\w.+-]{0,30}[\s`|]{0,4}$/i;
const SENTENCE = /^(?:[^\s:|=]+ ){7}/;
const IMAGE = /!\[[^[\]\n]{0,200}\]\([^()\s]{0,500}\)|<\/?(?:img|video|details|summary|br)\b[^<>]{0,500}>/gi;

/**
 * What an author says about the problem or the change. Form headings, checklists and the description of their
 * machine are left out: unrelated reports have those in common.
 */
export function ownText(body: string): string {
  const lines = formFields(body).flatMap(({ heading, answer }) => {
    const isSetup = SETUP_HEADING.test(heading) && !STORY_HEADING.test(heading);
    // People also go on with their story under the form's last heading.
    return answer.split('\n').filter((line) => (isSetup ? SENTENCE.test(line) : !SETUP_LINE.test(line)));
  });
  const text = lines
    .join('\n')
    .replace(IMAGE, '')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
  return shortenReport(maskSecrets(text), MAX_TEXT_CHARACTERS);
}
