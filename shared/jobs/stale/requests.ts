/**
 * What words make certain without a model: that they ask the author for something, or promise more work.
 * Whatever is not recognised here asks for nothing, so a gap leaves an item open.
 */
import { sameName, type Item, type ItemEvent } from '../../core/subject.ts';
import { ownWords } from '../../text/markdown.ts';

const QUESTION = /[?？؟](?![\w=])/;
const REQUEST =
  /\b(please(?! (note|wait|hold|be patient|bear|ignore|do not|don't|feel free|see|let (me|us)))|(can|could|would) you|you (need to|should|have to|must)|how about|(i|i'd|would) (suggest|prefer)|needs (a )?rebas\w+|ping)\b/i;
const SUGGESTED_CHANGE = /^\s*```suggestion/m;
const ENDORSEMENT = /\b(lgtm|looks (good|great)|(ut|t|cr)?ack)\b/i;
const RESERVATION = /\b(not|mostly|concept|approach|0 of \d+)\W+(lgtm|ack)\b/i;
const PROMISE =
  /(\b(i|we)(['’]ll| will| plan to|['’]m going to| am going to)|(^|[.!,] )will) (\w+ ){0,4}(do|fix|update|address|rebase|add|change|push|rework|look into|work on)\b/im;
const CONDITION = /\b(if|once|when|after|unless|follow.?up|separate|another|later)\b/i;
/** The speaker takes the next step on, or says that something else comes first. */
const DEFERRAL = /\b((i|we)(['’]ll| will)|let me|wait|hold|blocked|freeze|nothing (for you )?to do)\b/i;
const MAX_COURTESY_CHARACTERS = 100;
const MENTION = /(?<![\w/])@([\w/-]+)/g;

const sentencesOf = (body = '') => ownWords(body).split(/(?<=[.!?？])\s+|\n{2,}/);

/** `/commands` alone, or words addressed to someone other than the author. They leave the turn where it was. */
export function isAside({ body = '' }: ItemEvent, { author }: Item): boolean {
  const words = ownWords(body);
  if (words && words.split('\n').every((line) => /^\s*(\/[a-z]|$)/i.test(line))) return true;
  return /^((cc|fyi|ping):? )?@/i.test(words) && !mentions(words, author.login);
}

export function mentions(words: string, login: string): boolean {
  return [...words.matchAll(MENTION)].some(([, mentioned]) => sameName(mentioned, login));
}

export function endorses({ body = '' }: ItemEvent): boolean {
  const words = ownWords(body);
  return ENDORSEMENT.test(words) && !RESERVATION.test(words);
}

/** More than a courtesy, and neither a yes nor a "not now". */
export function isFeedback(event: ItemEvent): boolean {
  const { body = '' } = event;
  return body.length > MAX_COURTESY_CHARACTERS && !endorses(event) && !DEFERRAL.test(ownWords(body));
}

/** A question that comes with an endorsement may be idle, so only a plain request counts there. */
export function asksAuthor(event: ItemEvent, { author }: Item): boolean {
  if (SUGGESTED_CHANGE.test(event.body ?? '')) return true;
  const heedsQuestions = !endorses(event);
  return sentencesOf(event.body).some(
    (sentence) =>
      (REQUEST.test(sentence) || (heedsQuestions && QUESTION.test(sentence))) &&
      (!sentence.match(MENTION) || mentions(sentence, author.login)),
  );
}

/** A promise that comes with a question or a condition waits for someone else. */
export function isPromise({ body }: ItemEvent): boolean {
  const sentences = sentencesOf(body);
  return (
    !sentences.some((sentence) => QUESTION.test(sentence)) &&
    sentences.some((sentence) => PROMISE.test(sentence) && !CONDITION.test(sentence))
  );
}
