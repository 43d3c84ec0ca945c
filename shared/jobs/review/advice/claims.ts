/** Claims that a model cannot judge from what it was shown, and code can. Each gives what speaks against one. */
import { mentions } from '../change-set.ts';
import type { FileView } from './file-view.ts';
import type { Candidate } from './filter.ts';

// For a model that leaves `absent` empty.
const SAYS_UNDEFINED =
  /(not|never|n't) (been )?(defined|declared|imported)|undeclared|missing (an )?import|ReferenceError|NameError/i;
const SAYS_UNUSED = /\bunused\b|(not|never|n't) (used|called|referenced)( anywhere|[.,;]|$)/i;
const IMPORTS = /^(import|from|use|using)\b|\brequire\(/;
/** The parts of an import that bind no name. */
const NOT_BOUND = /^from \S+|['"].*|[\w$.]+ as /g;

/** The name that a finding calls undefined or unused. */
export function absentName(message: string): string | undefined {
  const claim = SAYS_UNDEFINED.exec(message) ?? SAYS_UNUSED.exec(message);
  const cited = (text: string) => [...text.matchAll(/`([\w$]+)(?:\(\))?`/g)].map((match) => match[1]);
  return claim ? (cited(message.slice(0, claim.index)).at(-1) ?? cited(message)[0]) : undefined;
}

export function whyNotAbsent(finding: Candidate, view: FileView): string | undefined {
  const { absent, message, line: last, startLine: first = last } = finding;
  if (!absent || !/^[\w$]+$/.test(absent)) return undefined;
  const { file, lines, shown, definitions } = view;
  const holders = lines.flatMap((text, index) => (mentions(text, absent) ? [{ text, line: index + 1 }] : []));
  if (SAYS_UNDEFINED.test(message)) {
    const isDefined =
      definitions.some(({ name, container }) => name === absent && !container) ||
      holders.some(({ text }) => IMPORTS.test(text) && mentions(text.replace(NOT_BOUND, ''), absent));
    return isDefined ? `${absent} is defined in the file` : undefined;
  }
  // If the change removed a line with the name, the unseen one may be just what it broke.
  if (file.removed.some(({ text }) => mentions(text, absent)) && !SAYS_UNUSED.test(message)) return undefined;
  // `file.close()` in another function says nothing of this one, unless `close` is what this line declares.
  const isMentionedHere = holders.some(({ line }) => first <= line && line <= last);
  const scope = definitions.find(({ startLine, endLine }) => startLine <= last && last <= endLine);
  const isOthersMember = ({ line, text }: { line: number; text: string }) =>
    scope &&
    !isMentionedHere &&
    (line < scope.startLine || scope.endLine < line) &&
    text.replace(/\b(this|self)\./g, '').includes(`.${absent}`);
  const unseen = holders.find(
    (holder) => !shown.has(holder.line) && !/^\s*(\/\/|\/?\*|#)/.test(holder.text) && !isOthersMember(holder),
  );
  return unseen && `${absent} is on line ${unseen.line}, which the model was not shown`;
}

const NAMES_VERSION = /\b(version|release|unreleased|\d+\.\d+)/i;
const DOUBTS_EXISTENCE =
  /(not|n't) (yet |seem to |appear to )?exist|non-?existent|(not|n't|never) (yet |been |be )*(released|published)|no such (version|release)|there is no (\S+ )?v?\d[\d.]*|not (a )?(valid|real|known) (\S+ )?(version|release)|(latest|newest) (stable |known |available |published )?(version|release)( of \S+)? is|unreleased/i;

export function whyUnknowable({ line, message }: Candidate, { lines }: FileView): string | undefined {
  const pinned = /\d+\.\d+|(?<=[@:"' ])v?\d+(?=["']?,?$)/.exec(lines[line - 1] ?? '')?.[0];
  // The version must be what is doubted, and not something that the version lacks.
  const doubtsVersion = (clause: string) => {
    const doubt = DOUBTS_EXISTENCE.exec(clause);
    const subject = doubt ? clause.slice(0, doubt.index + doubt[0].length) : '';
    return pinned !== undefined && (subject.includes(pinned) || NAMES_VERSION.test(subject));
  };
  return message.split(/[.;]\s/).some(doubtsVersion) ? 'a model cannot know which versions exist' : undefined;
}
