/** What plain code can say about a report. Each rule errs towards letting an issue through. */
import { formLines, stripTitlePrefix } from '../../text/issue-form.ts';
import { hasName } from '../../core/subject.ts';
import { lineKey, templateLineKeys, wordsIn, type Template } from './templates.ts';

const wordSet = (words: string) => new Set(words.trim().split(/\s+/));

/** Words that name no subject. With a model, they decide nothing about a title. Nothing that describes a fault ("crash", "error", "slow") belongs here. */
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

function isFiller(word: string): boolean {
  // A key held down. One letter can be a name, as in "Add R".
  return FILLER.has(word) || /^([a-z])\1{2,}$/.test(word);
}

function titleWords(title: string, templates: Template[]): string[] {
  if (templates.some((template) => lineKey(template.title) === lineKey(title))) return [];
  return [...wordsIn(stripTitlePrefix(title)), ...tagWords(title)];
}

/** The title is a template's own, or holds nothing but a tag such as `[Bug]:`. */
export function isUntitled(title: string, templates: Template[]): boolean {
  return titleWords(title, templates).length === 0;
}

/** A title can be written wholly inside its brackets: `[Crash on save]`, `[OOM]`. Only `[Bug]` is surely a form's. */
function tagWords(title: string): string[] {
  const tags = title.match(/\[[^[\]]*\]|【[^【】]*】/g) ?? [];
  return tags.flatMap(wordsIn).filter((word) => word !== 'bug');
}

function isBlankText(text: string, templates: Template[]): boolean {
  const fromTemplates = templateLineKeys(templates);
  const lines = formLines(text).filter(({ kind }) => kind !== 'markup');
  // Only GitHub's own forms leave this mark, and their labels and checklists are never the reporter's.
  const isForm = lines.some(({ kind }) => kind === 'unanswered');
  return lines.every(({ kind, text: line }, index) => {
    // A field's label is always followed by its answer. Any other heading is the answer.
    const isFieldLabel =
      kind === 'heading' && line.startsWith('### ') && lines[index + 1]?.kind !== 'heading';
    if (kind === 'unanswered' || (isForm && (isFieldLabel || kind === 'checkbox'))) return true;
    if (fromTemplates.has(lineKey(line))) return true;
    if (kind === 'checkbox' && PLEDGE.test(line)) return true;
    const isPrompt = kind === 'heading' || /[:：]\**$/.test(line);
    return wordsIn(line.replace(/^\s*\d\d?[.)]/, '')).every(
      (word) => isFiller(word) || (isPrompt && FORM_WORDS.has(word)),
    );
  });
}

/** The title, the body and every reply are nothing but template or filler. */
export function isBlank(title: string, texts: string[], templates: Template[] = []): boolean {
  return titleWords(title, templates).every(isFiller) && texts.every((text) => isBlankText(text, templates));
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
