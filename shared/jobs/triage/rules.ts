/** What plain code can say about a report. Each rule errs towards letting an issue through. */
import { formLines, stripForm, stripTitlePrefix } from '../../core/issue-form.ts';
import { hasName } from '../../core/subject.ts';

/** A repository's issue template or form, as the lines it puts into a new issue. */
export interface Template {
  title: string;
  lines: string[];
}

const wordSet = (words: string) => new Set(words.trim().split(/\s+/));

/** Words that name no subject. Nothing that describes a fault ("crash", "error", "slow") belongs here. */
const FILLER = wordSet(`
  a an the of your my here this new no none n na nil null todo tbd asdf asdfgh qwerty foo hi hello hey ok please
  test testing untitled title issue bug report problem feature request brief short description summary
  enter write add insert put placeholder lorem ipsum`);
/** What the headings and prompts of most templates are made of. */
const FORM_WORDS = wordSet(`
  describe to reproduce reproduction repro steps step expected actual current behavior behaviour result results
  screenshots screenshot additional context information info details environment system version versions os
  operating browser device platform logs log output relevant what happened did you expect happen anything else
  other notes type and or is it how we can code example contact checklist checks`);

/** The boxes that a template makes everyone tick. */
const PLEDGE = /\] I(?: have|'ve)? (?:agree|checked|confirm|read|searched)\b/i;

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

function isFiller(word: string): boolean {
  // One Latin letter, alone or held down. One character of another script can be a whole word.
  return FILLER.has(word) || (/^[a-z]/.test(word) && word.replaceAll(word.charAt(0), '') === '');
}

function sameWords(text: string): string {
  return wordsOf(text).join(' ');
}

function isFillerTitle(title: string, templates: Template[]): boolean {
  const words = sameWords(title);
  return (
    wordsOf(stripTitlePrefix(title)).concat(tagWords(title)).every(isFiller) ||
    templates.some((template) => sameWords(template.title) === words)
  );
}

/** A title can be written wholly inside its brackets: `[Crash on save]`. One word there is only a tag. */
function tagWords(title: string): string[] {
  const tags = title.match(/\[[^[\]]*\]|【[^【】]*】/g) ?? [];
  return tags.map(wordsOf).flatMap((words) => (words.length > 1 || (words[0]?.length ?? 0) > 3 ? words : []));
}

function isBlankText(text: string, templates: Template[]): boolean {
  const fromTemplates = new Set(templates.flatMap((template) => template.lines.map(sameWords)));
  const lines = formLines(text).filter(({ kind }) => kind !== 'markup');
  // Only GitHub's own forms leave this mark, and their labels and checklists are never the reporter's.
  const isForm = lines.some(({ kind }) => kind === 'unanswered');
  return lines.every(({ kind, text: line }, index) => {
    // A field's label is always followed by its answer. Any other heading is the answer.
    const isFieldLabel =
      kind === 'heading' && line.startsWith('### ') && lines[index + 1]?.kind !== 'heading';
    if (kind === 'unanswered' || (isForm && (isFieldLabel || kind === 'checkbox'))) return true;
    if (fromTemplates.has(sameWords(line.replace(/\[[xX]\]/, '')))) return true;
    if (kind === 'checkbox' && PLEDGE.test(line)) return true;
    const isPrompt = kind === 'heading' || /[:：]\**$/.test(line);
    return wordsOf(line.replace(/^\s*\d\d?[.)]/, '')).every(
      (word) => isFiller(word) || (isPrompt && FORM_WORDS.has(word)),
    );
  });
}

/** The title, the body and every reply are nothing but template or filler. */
export function isBlank(title: string, texts: string[], templates: Template[] = []): boolean {
  return isFillerTitle(title, templates) && texts.every((text) => isBlankText(text, templates));
}

/** Whether the repository's templates could show the issue to be blank, and so are worth their requests. */
export function mayBeTemplateTitle(title: string): boolean {
  return isFillerTitle(title, []) || /[:：\]】>]\s*$/.test(title);
}

const FEATURE_LABELS = ['enhancement', 'feature', 'feature request', 'feature-request', 'kind/feature'];
const FEATURE_TITLE =
  /^\W{0,4}(?:[[(【]\s*(?:feat(?:ure)?(?:[ -]request)?|enhancement|proposal|rfc)\s*[\])】]|(?:feat(?:ure)?(?:[ -]request)?|enhancement|proposal|rfc)\s?[:：]|feature[ -]request\b)/i;
const FEATURE_PROMPT =
  /^[#* ]*(?:is your feature request|describe the (?:feature|solution you)|please describe the feature|feature (?:request|description)\W*$|(?:issue )?type\W{1,6}(?:<b>)?feature request)/im;

/** Filed through a feature form, or labelled as a feature. */
export function isFeatureRequest(title: string, body: string, labels: string[], featureLabel: string) {
  if ([featureLabel, ...FEATURE_LABELS].some((label) => hasName(labels, label))) return true;
  const prompts = formLines(body).filter(({ kind }) => kind !== 'code');
  return FEATURE_TITLE.test(title) || prompts.some(({ text }) => FEATURE_PROMPT.test(text.slice(0, 200)));
}

const WEAKNESS =
  /\b(?:vulnerabilit(?:y|ies)(?!-)|vulnerable to|security (?:hole|flaw|bug|issue)|exploitable|(?:remote|arbitrary) code execution|(?:sql|command|shell|template) injection|cross[- ]site (?:scripting|request forgery)|(?:path|directory) traversal|privilege escalation|prototype pollution|(?:auth|authentication|authori[sz]ation) bypass|sandbox escape|account takeover|zip slip|xss|csrf bypass|ssrf|xxe|rce|redos|cve-\d{4}-\d{4,}|vulnerabilidad(?:e|es)?|sicherheitslücke|faille de sécurité)\b|漏洞|脆弱性|취약점|уязвимост/i;
const ATTACKER = /\b(?:an? (?:\w+ )?attacker|attackers|malicious (?:user|actor)s?) (?:can|could|may|to)\b/i;
/** Package managers print these after every install, and reporters paste them. */
const AUDIT_LINE = /\b\d+ (?:\w+ severity )?vulnerabilit(?:y|ies)/gi;

export function mentionsVulnerability(texts: string[]): boolean {
  return texts.some((text) => {
    const written = stripForm(text).replace(AUDIT_LINE, '');
    return WEAKNESS.test(written) || ATTACKER.test(written);
  });
}
