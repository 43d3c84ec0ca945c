import { unescape } from 'node:querystring';

/** A place in an issue that names a file. */
export interface PathReference {
  /** The path's folders and file name, however they were separated. */
  segments: string[];
  /** A stack trace or a compiler named it, rather than a person. */
  isFrame: boolean;
  line: number | undefined;
}

const MAX_TOKEN_CHARACTERS = 500;
// Brackets belong to a path only as a whole name, as in a web framework's routes: app/(shop)/[id]/page.tsx
const PATH_TOKEN =
  /(?:[\p{L}\p{N}_@.+~$%/\\-]|(?<=[/\\])(?:\[{1,2}[\w.-]{1,60}\]{1,2}(?=[/\\]|\.\w)|\([\w-]{1,60}\)(?=[/\\])))+/gu;
// Chinese, Japanese and Korean put no space between a path and the words around it.
const UNSPACED = '[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}]';
const SCRIPT_CHANGE = new RegExp(`(?<=\\w)(?=${UNSPACED})|(?<=${UNSPACED})(?=\\w)`, 'gu');
const FILE_NAME = /[^./\\]\.[A-Za-z][A-Za-z0-9]{0,9}$|(^|[/\\])(Dockerfile|Makefile|\.[a-z]{3,20})$/;
// file.js:12, file.py", line 12, file.cs:line 12, file.php(12), file.php on line 12, file.py in name(
const FRAME_SUFFIX =
  /^(?:\?[\w=&.-]{0,40})?(?::(?:line )?|["'], line |\(| on line )(\d{1,7})|^ in [\w<>]{1,80}\(/;
const LINK_SUFFIX = /^#L(\d{1,7})/;
const JVM_FRAME =
  /\bat (?:[\w.@-]{0,80}\/){0,2}([\w.$]{1,300})\.[\w$<>-]{1,100}\(([\w$]{1,100}\.\w{1,6}):(\d{1,7})\)/;
const BLOB_LINK = /^.*?\/(?:blob|tree|blame|raw)\/[^/]+\//;

function jvmFrame(line: string): PathReference | undefined {
  const [, className, fileName, number] = JVM_FRAME.exec(line.slice(0, MAX_TOKEN_CHARACTERS)) ?? [];
  if (!className || !fileName) return undefined;
  return { segments: [...className.split('.').slice(0, -1), fileName], isFrame: true, line: Number(number) };
}

function pathsIn(line: string): PathReference[] {
  const frame = jvmFrame(line);
  if (frame) return [frame];
  const references: PathReference[] = [];
  for (const match of line.matchAll(PATH_TOKEN)) {
    if (match[0].length > MAX_TOKEN_CHARACTERS) continue;
    // A log names a workflow with its ref: release.yml@refs/heads/main
    const token = match[0].replace(/\.{1,3}$|(?<=\.ya?ml)@.*/, '');
    if (!FILE_NAME.test(token)) continue;
    const end = match.index + token.length;
    const after = line.slice(end, end + 100);
    const position = FRAME_SUFFIX.exec(after);
    const number = position?.[1] ?? LINK_SUFFIX.exec(after)?.[1];
    const path = token.startsWith('//') ? unescape(token.replace(BLOB_LINK, '')) : token;
    references.push({
      segments: path.split(/[/\\]/).filter((segment) => !/^\.{0,2}$/.test(segment)),
      isFrame: position !== null,
      line: number === undefined ? undefined : Number(number),
    });
  }
  return references;
}

/** The files that one line names. A file's own name may mix scripts, so such a line is read both ways. */
export function referencesIn(line: string): PathReference[] {
  const spaced = /[^\t -~]/.test(line) ? line.replace(SCRIPT_CHANGE, ' ') : line;
  return spaced === line ? pathsIn(line) : [...pathsIn(line), ...pathsIn(spaced)];
}

/** The files that the lines name: frames first, from the point of failure outwards. */
export function findReferences(lines: readonly string[]): PathReference[] {
  const outermostFirst: PathReference[] = [];
  const innermostFirst: PathReference[] = [];
  const mentions: PathReference[] = [];
  for (const line of lines) {
    for (const reference of referencesIn(line)) {
      // Python alone prints the failing call last.
      const isPython = /\.py[cx]?$/.test(reference.segments.at(-1) ?? '');
      (reference.isFrame ? (isPython ? outermostFirst : innermostFirst) : mentions).push(reference);
    }
  }
  return [...outermostFirst.reverse(), ...innermostFirst, ...mentions];
}
