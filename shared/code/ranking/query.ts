import { stripVTControlCharacters } from 'node:util';
import { InputError } from '../../core/errors.ts';
import { formLines } from '../../text/issue-form.ts';
import { splitLongLine } from '../excerpts.ts';
import type { CodeIndex } from '../indexing/code-index.ts';
import { wordOf, wordsOf, type Word } from '../indexing/words.ts';
import { environmentLines, templateTest } from './boilerplate.ts';
import { findReferences } from './references.ts';
import { isStopKey } from './stop-words.ts';

export interface IssueText {
  title: string;
  body: string;
}

export interface QueryLine {
  text: string;
  words: Word[];
  /** It is code or a log, not the reporter's own sentence. */
  isCode: boolean;
}

/** A word written as code: `parse_expr`, `QuerySet`, `render()`. */
export interface Identifier {
  spelling: string;
  key: number;
  place: 'title' | 'prose' | 'code';
}

export interface QueryTerm {
  text: string;
  /** A part of an identifier counts as less than a whole word. */
  count: number;
  inTitle: boolean;
  /** How many of the body's words come before its first use there. */
  position: number;
}

/** An issue without its boilerplate, in the forms that the signals need. */
export type Query = ReturnType<typeof parseQuery>;

export const MAX_ISSUE_CHARACTERS = 4 * 1024 * 1024;
const MAX_LINE_CHARACTERS = 2000;
const PART_WEIGHT = 0.5;
const CODE_LINE =
  /^(\t| {4}|>>> |\.\.\. |\$ |In \[|\s{0,8}(File "|at \S|(from \S{1,80} )?import ))|[;{}]$|^\s{0,8}[\w.]{1,80} = /;
const NOISE =
  /!\[[^\]\n]{0,200}\]|<\/?(img|details|summary|br|p|a|b|sub|kbd)\b[^<>\n]{0,500}>|\b[0-9a-f]{12,}\b/g;
const LINK = /https?:\/\/[^\s)>\]"']+/g;
const IDENTIFIER = /\b[A-Za-z_]\w{1,79}\b/g;
const MEMBER = /\b([A-Za-z_]\w{0,79})(?:\.|::|#|->)(?=([A-Za-z_]\w{0,79}))/g;

/** Of a link, only the end can name something of the project's: a page of its docs, or a file. */
function linkWords(link: string): string {
  if (/\/(issues|pull|commit|assets)\/|usercontent/.test(link)) return ' ';
  const [, , , ...path] = link.split('?', 1)[0]!.split('/');
  return ` ${path.findLast(Boolean) ?? ''} `;
}

function countTerms(lines: readonly QueryLine[]): Map<number, QueryTerm> {
  const counted = new Map<number, QueryTerm>();
  let position = 0;
  for (const [number, { words }] of lines.entries()) {
    for (const { whole, terms } of words) {
      for (const { key, text } of terms) {
        if (isStopKey(key) || /^\d{1,2}$/.test(text)) continue;
        const term = counted.get(key) ?? { text, count: 0, inTitle: number === 0, position: Infinity };
        term.count += key === whole.key ? 1 : PART_WEIGHT;
        if (number > 0) term.position = Math.min(term.position, position);
        counted.set(key, term);
      }
      if (number > 0) position++;
    }
  }
  return counted;
}

function isWrittenAsCode(spelling: string, before: string, after: string): boolean {
  if (/[a-z][A-Z]|[A-Z]{2}[a-z]{2}|_/.test(spelling) || after.startsWith('(') || /\w(\.|::|#)$/.test(before))
    return true;
  return /^[A-Z][a-z]/.test(spelling) && (before.endsWith('<') || /^\.\w/.test(after));
}

/** Each spelling once, at the most prominent place that has it. */
function findIdentifiers(lines: readonly QueryLine[]): Identifier[] {
  const identifiers = new Map<string, Identifier>();
  for (const [number, { text, isCode }] of lines.entries()) {
    const place = number === 0 ? 'title' : isCode ? 'code' : 'prose';
    for (const [pieceNumber, piece] of text.split('`').entries()) {
      for (const { 0: spelling, index } of piece.matchAll(IDENTIFIER)) {
        const earlier = identifiers.get(spelling)?.place;
        if (earlier && (earlier !== 'code' || isCode)) continue;
        const end = index + spelling.length;
        const [before, after] = [piece.slice(Math.max(0, index - 3), index), piece.slice(end, end + 2)];
        if (pieceNumber % 2 === 0 && !isWrittenAsCode(spelling, before, after)) continue;
        identifiers.set(spelling, { spelling, key: wordOf(spelling).whole.key, place });
      }
    }
  }
  return [...identifiers.values()];
}

/** Such as `QuerySet.union` and `tokio::spawn`. */
function findMembers(lines: readonly QueryLine[]) {
  const members = new Map<string, { owner: string; member: string }>();
  for (const { text } of lines) {
    for (const [, owner = '', member = ''] of text.matchAll(MEMBER))
      members.set(`${owner}.${member}`, { owner, member });
  }
  return [...members.values()];
}

export function parseQuery(issue: IssueText, index: CodeIndex) {
  const size = issue.title.length + issue.body.length;
  if (size > MAX_ISSUE_CHARACTERS) {
    throw new InputError(
      `The issue has ${size} characters; Repokeeper reads at most ${MAX_ISSUE_CHARACTERS}.`,
    );
  }
  const written = [
    { kind: 'title', text: issue.title },
    ...formLines(issue.body).filter(({ kind }) => kind !== 'markup' && kind !== 'unanswered'),
  ].flatMap(({ kind, text }) =>
    splitLongLine(text, MAX_LINE_CHARACTERS).map((piece) => ({
      kind,
      text: stripVTControlCharacters(piece),
    })),
  );
  const isTemplate = templateTest(index);
  const texts = written.map(({ text }) => text.replace(LINK, linkWords).replace(NOISE, ' '));
  const environment = environmentLines(texts);
  const lines = written.flatMap(({ kind, text: raw }, number): QueryLine[] => {
    const text = texts[number]!;
    const words = wordsOf(text);
    if (kind === 'title') return [{ text, words, isCode: false }];
    const isLabel =
      (kind === 'heading' && words.length < 6) || (kind === 'checkbox' && !/\[[xX]\]/.test(raw));
    if (isLabel || environment.has(number) || isTemplate(raw)) return [];
    return [{ text, words, isCode: kind === 'code' || CODE_LINE.test(text) }];
  });
  return {
    title: written[0]?.text ?? '',
    /** The title, then the body. */
    lines,
    terms: countTerms(lines),
    identifiers: findIdentifiers(lines),
    members: findMembers(lines),
    references: findReferences(written.map(({ text }) => text)),
  };
}
