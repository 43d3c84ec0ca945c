/** Reads one configuration file into what it sets and what is wrong with it, each with its line. */
import * as v from 'valibot';
import type { Document } from 'yaml';
import { messageOf } from '../core/errors.ts';
import { yaml } from '../core/yaml.ts';
import {
  describeIssue,
  describeListForKeys,
  describeUnknownKey,
  type ConfigProblem,
  type Path,
} from './problems.ts';
import { ConfigSchema } from './schema.ts';
import type { SchemaNode } from './suggest.ts';

export const MAX_CONFIG_BYTES = 128 * 1024;
/** A file with more is no configuration, and each suggestion takes time. */
const MAX_PROBLEMS = 100;
/** Text copied from a web page brings them along. YAML would make them part of a key or a name. */
const NO_BREAK_SPACES = /[\u00A0\u2007\u202F]/g;
const NOT_UTF_8 = 'The file is in UTF-16 or another encoding, not UTF-8. Save it as UTF-8.';
/** Stands in for bytes that are not UTF-8. Harmless in a comment, it would change a label or a message. */
const REPLACEMENT_CHARACTER = '\uFFFD';

/** What is at a path: a file's text, or why it has none. */
export type FileContent = { text: string } | { unreadable: string };

export type ConfigFile = FileContent & { path: string; isPrivate?: boolean };

/** An option that a file sets. A list is one value. */
export interface Setting {
  /** Such as `triage.teams`. */
  key: string;
  value: unknown;
  file: string;
  line: number;
  /** Every string in the value. Its key has no list positions: `triage.teams.label`. */
  strings: { key: string; text: string; line: number }[];
}

/** The settings are valid only if there are no problems. */
export interface ParsedFile {
  settings: Setting[];
  problems: ConfigProblem[];
}

/** Where the last key of the path is written, or the nearest one above it that is. */
function offsetOf(document: Document, path: Path): number {
  if (path.length === 0) return 0;
  const { isMap, isNode, isScalar } = yaml();
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === String(path.at(-1)))?.key
    : document.getIn(path, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}

interface SyntaxFault {
  pos: readonly [start: number, ...number[]];
  message: string;
}

/** YAML takes a bare `*.sql` for an alias. */
function unquotedGlobs(document: Document): SyntaxFault[] {
  const anchors = new Set<string | undefined>();
  const faults: SyntaxFault[] = [];
  yaml().visit(document, {
    Value: (_, { anchor }) => void anchors.add(anchor),
    Alias(_, { source, range }) {
      if (!anchors.has(source))
        faults.push({ pos: range ?? [0], message: `Put *${source.slice(0, 80)} in quotes` });
    },
  });
  return faults;
}

function checkValues(file: string, written: unknown, lineOf: (path: Path) => number): ParsedFile {
  const settings: Setting[] = [];
  const problems: ConfigProblem[] = [];
  const report = (path: Path, describe: (path: Path) => string) => {
    if (problems.length < MAX_PROBLEMS) problems.push({ file, line: lineOf(path), message: describe(path) });
  };

  /** Collects the settings, and gives the value without its unknown keys: the validator names only the first. */
  function walk(schema: SchemaNode, value: unknown, path: Path, within?: Setting): unknown {
    if (schema.wrapped) return walk(schema.wrapped, value, path, within);
    if (value === null) return value;
    const { entries, item } = schema;
    if (entries) {
      if (typeof value !== 'object') return value;
      if (Array.isArray(value) && value.length > 0) {
        report(path, describeListForKeys);
        return undefined;
      }
      const known: Record<string, unknown> = {};
      for (const [key, child] of Object.entries(value)) {
        if (Object.hasOwn(entries, key)) known[key] = walk(entries[key]!, child, [...path, key], within);
        else report([...path, key], describeUnknownKey);
      }
      return known;
    }
    const key = path.filter((part) => typeof part === 'string').join('.');
    const setting = within ?? { key, value, file, line: lineOf(path), strings: [] };
    if (!within) settings.push(setting);
    if (typeof value === 'string') {
      setting.strings.push({ key, text: value, line: lineOf(path) });
      if (value.includes(REPLACEMENT_CHARACTER)) report(path, () => NOT_UTF_8);
    }
    if (!item || !Array.isArray(value)) return value;
    return value.map((entry, index) => walk(item, entry, [...path, index], setting));
  }

  for (const issue of v.safeParse(ConfigSchema, walk(ConfigSchema, written, []) ?? {}).issues ?? []) {
    const path = (issue.path ?? []).map(({ key }) => key as string | number);
    report(path, () => describeIssue(issue, path));
  }
  return { settings, problems };
}

export function parseFile(given: ConfigFile): ParsedFile {
  const file = given.path;
  const refused = (message: string) => ({ settings: [], problems: [{ file, line: 1, message }] });
  if ('unreadable' in given) return refused(given.unreadable);
  if (Buffer.byteLength(given.text) > MAX_CONFIG_BYTES)
    return refused(`The file is larger than the limit of ${MAX_CONFIG_BYTES / 1024} KB.`);
  if (given.text.includes('\0')) return refused(NOT_UTF_8);

  const { LineCounter, parseDocument } = yaml();
  const lines = new LineCounter();
  const lineAt = (offset: number) => Math.max(1, lines.linePos(offset).line);
  const document = parseDocument(given.text.replace(/\r\n?/g, '\n').replace(NO_BREAK_SPACES, ' '), {
    lineCounter: lines,
    prettyErrors: false,
    logLevel: 'error',
  });
  const located = (errors: SyntaxFault[]) =>
    errors
      .slice(0, MAX_PROBLEMS)
      .map(({ pos, message }) => ({ file, line: lineAt(pos[0]), message: `${message}.` }));
  const repeated = located(document.errors.filter(({ code }) => code === 'DUPLICATE_KEY'));
  const broken = [
    ...unquotedGlobs(document),
    ...document.errors.filter(({ code }) => code !== 'DUPLICATE_KEY'),
  ];
  // Past such an error the structure is a guess, and problems found in it would mislead.
  if (broken.length > 0) return { settings: [], problems: located(broken) };
  let written: unknown;
  try {
    written = document.toJS();
  } catch (error) {
    return refused(`${messageOf(error)}.`);
  }
  const { settings, problems } = checkValues(file, written, (path) => lineAt(offsetOf(document, path)));
  return { settings, problems: [...repeated, ...problems].sort((first, second) => first.line - second.line) };
}
