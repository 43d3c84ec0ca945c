/**
 * What words make certain without a model: that they ask the author for something, or promise more work.
 * Whatever is not recognised here asks for nothing, so a gap leaves an item open.
 */
import { getOrInsert } from '../../core/lists.ts';
import { sameName, type Item, type ItemEvent } from '../../core/subject.ts';
import { ownWords } from '../../text/markdown.ts';

const WORK = '(fix|update|address|rebase|add|change|push|rework|remove|rename|squash|resolve)';
const QUESTION = /[?？؟](?![\w=])/;
const REQUEST =
  /\b(please(?! (note|ignore|do not|don't|feel free|see|let (me|us)))|(can|could|would) you|you (need to|should|have to|must)|how about|(i|i'd|would) (suggest|prefer)|needs (a )?rebas\w+|ping)\b/i;
const REQUEST_FOR_WORK = new RegExp(`\\b(please|(can|could|would) you) (\\w+ )?${WORK}\\b`, 'i');
/** How reviewers ask without a "please", or object. */
const CRITICISM =
  /\b((?<!\b(i|we) )(should(n't| not| probably| use| be \w+ed)|needs? (some|more|to be|(a )?tests?))|consider|would be better|i (don't|do not) (think|see) (th(is|at|e)|it|why)|problem (i see|with this))\b/i;
/** The project's own business, which the author cannot settle. */
const PROCESS = /\b(merg\w+|releas\w+|review\w*|approv\w+|deci\w+|discuss\w*|backport\w*|time)\b/i;
const SUGGESTED_CHANGE = /^\s*```suggestion/m;
/** Put to the room, or to the project. */
const TO_OTHERS =
  /\b((some|any)(one|body)|admins|(should|shall|do) we (want|merge|backport|ship|release))\b/i;
/** From an outsider, this urges the maintainers on. */
const NUDGE =
  /\b(merg(e|ed|ing)|released?|reviewed|blocking|status|eta|ping|any (updates?|news|progress))\b/i;
const ENDORSEMENT = /\b(lgtm|looks (good|great)|(ut|t|cr)?ack)\b/i;
const RESERVATION = /\b(not|mostly|concept|approach|0 of \d+)\W+(lgtm|ack)\b/i;
const COURTESY = /^\P{L}*((nice|great|good|thanks?)( \w+)?\P{L}*)?$/iu;
const PROMISE = new RegExp(
  `(\\b(i|we)(['’]ll| will| plan to|['’]m going to| am going to)|(^|[.!,] )will) (\\w+ ){0,4}(${WORK}|do|look into|work on)\\b`,
  'im',
);
const CONDITION = /\b(if|once|when|after|unless|not|any|happy|whatever|follow.?up|separate|another|later)\b/i;
/** The speaker takes the next step on, or says that something else comes first. */
const DEFERRAL =
  /\b((i|we|maintainer|someone|team)(['’]ll| will)|let me|give (me|us)|wait|hold|patient|bear with|blocked|freeze|never ?mind|no need|nothing (for you )?to do)\b/i;
const MAX_COURTESY_CHARACTERS = 100;
const MENTION = /(?<![\w/])@([\w/-]+)/g;

const MAY_QUOTE = /[`~<>\t]| {4}/;
const parsed = new WeakMap<ItemEvent, string>();

/** Several rules read one comment, and parsing it is most of their cost. */
function wordsIn(event: ItemEvent): string {
  const { body = '' } = event;
  const parse = () => (MAY_QUOTE.test(body) ? ownWords(body) : body.replaceAll('\r', '').trim());
  return getOrInsert(parsed, event, parse);
}

const sentencesOf = (event: ItemEvent) => wordsIn(event).split(/(?<=[.!?？])\s+|\n{2,}/);

/** `/commands` alone, or words addressed to someone other than the author. They leave the turn where it was. */
export function isAside(event: ItemEvent, { author }: Item): boolean {
  const words = wordsIn(event);
  if (words && words.split('\n').every((line) => /^\s*(\/[a-z]|$)/i.test(line))) return true;
  return /^((cc|fyi|ping):? )?@/i.test(words) && !mentions(words, author.login);
}

export function mentions(words: string, login: string): boolean {
  return [...words.matchAll(MENTION)].some(([, mentioned]) => sameName(mentioned, login));
}

export function endorses(event: ItemEvent): boolean {
  return ENDORSEMENT.test(wordsIn(event)) && !RESERVATION.test(wordsIn(event));
}

export const defers = (event: ItemEvent) => DEFERRAL.test(wordsIn(event));
export const hasQuestion = (event: ItemEvent) => QUESTION.test(wordsIn(event));
export const isCourtesy = ({ body = '' }: ItemEvent) => body.trim() !== '' && COURTESY.test(body);

/** More than a courtesy, and neither a yes nor a "not now". */
export function isFeedback(event: ItemEvent): boolean {
  return (event.body ?? '').length > MAX_COURTESY_CHARACTERS && !endorses(event) && !defers(event);
}

export function criticises(event: ItemEvent): boolean {
  const isAboutTheWork = (one: string) => !PROCESS.test(one) && !TO_OTHERS.test(one) && !one.match(MENTION);
  return isFeedback(event) && sentencesOf(event).some((one) => CRITICISM.test(one) && isAboutTheWork(one));
}

/** "When will this be merged?" In any language, it is a short question on an item that has long been quiet. */
export function isNudge(event: ItemEvent, isLate: boolean): boolean {
  const words = wordsIn(event);
  if (REQUEST_FOR_WORK.test(words)) return false;
  const isBare = (event.body ?? '').length <= MAX_COURTESY_CHARACTERS && !REQUEST.test(words);
  return (
    (isLate && isBare && hasQuestion(event)) ||
    sentencesOf(event).some((one) => NUDGE.test(one) && (QUESTION.test(one) || REQUEST.test(one)))
  );
}

/** Beside an endorsement a question may be idle, and beside a "not now" so may a "please". */
export function asksAuthor(event: ItemEvent, { author }: Item): boolean {
  if (SUGGESTED_CHANGE.test(event.body ?? '')) return true;
  // A long review has many subjects. A short comment has one, and one listener.
  const isShort = wordsIn(event).length <= 2 * MAX_COURTESY_CHARACTERS;
  let forms = [REQUEST, QUESTION];
  if (isShort && defers(event)) forms = [REQUEST_FOR_WORK];
  else if (endorses(event)) forms = [REQUEST];
  let isToAuthor = true;
  return sentencesOf(event).some((sentence) => {
    if (sentence.match(MENTION)) isToAuthor = mentions(sentence, author.login);
    const asks = isToAuthor && forms.some((form) => form.test(sentence)) && !TO_OTHERS.test(sentence);
    isToAuthor ||= !isShort;
    return asks;
  });
}

/** A promise that comes with a question or a condition waits for someone else. */
export function isPromise(event: ItemEvent): boolean {
  return !hasQuestion(event) && sentencesOf(event).some((one) => PROMISE.test(one) && !CONDITION.test(one));
}
