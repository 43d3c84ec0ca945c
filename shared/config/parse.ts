import * as v from 'valibot';
import type { Document } from 'yaml';
import { InputError, messageOf } from '../core/errors.ts';
import { yaml } from '../core/yaml.ts';
import { CONFIG_PATH, ConfigSchema, type Config } from './schema.ts';
import { suggestKey, suggestValue } from './suggest.ts';

export const MAX_CONFIG_BYTES = 128 * 1024;
const MAX_PROBLEMS = 20;
/** Text copied from a web page brings them along. YAML would make them part of a key or a name. */
const NO_BREAK_SPACES = /[\u00A0\u2007\u202F]/g;
const NOT_UTF_8 = 'The file is in UTF-16 or another encoding, not UTF-8. Save it as UTF-8.';
/** Stands in for bytes that are not UTF-8. */
const REPLACEMENT_CHARACTER = '\uFFFD';
const OPERATOR_KEY =
  /url|webhook|endpoint|secret|api.?key|budget|spend|dollars|^(chat|events?|slack|models|provider)$/i;

export interface ConfigProblem {
  line: number;
  message: string;
}

export class ConfigError extends InputError {
  override name = 'ConfigError';
  readonly problems: ConfigProblem[];

  constructor(source: string, problems: ConfigProblem[]) {
    super(problems.map(({ line, message }) => `${source}:${line}: ${message}`).join('\n'));
    this.problems = problems;
  }
}

type Path = (string | number)[];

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

function nameOf(path: Path): string {
  return path.length > 0 ? `"${path.join('.')}"` : 'The file';
}

function describe(issue: v.BaseIssue<unknown>, path: Path): string {
  const name = nameOf(path);
  const hint = (suggestion: string | undefined) => (suggestion ? ` Did you mean "${suggestion}"?` : '');
  // The validator takes a list for an object whose keys are its positions.
  if (issue.expected === 'never' && Array.isArray(issue.path?.at(-1)?.input)) {
    return `${nameOf(path.slice(0, -1))} must be a set of keys, not a list.`;
  }
  if (issue.expected === 'never' && OPERATOR_KEY.test(String(path.at(-1)))) {
    return `Unknown key ${name}. An address, a secret, a model or a spending limit is the operator's setting, and a repository cannot change it.`;
  }
  if (issue.expected === 'never') return `Unknown key ${name}.${hint(suggestKey(ConfigSchema, path))}`;
  if (issue.input === undefined) return `${name} is missing.`;
  if (issue.input === null) return `${name} is blank. Give it a value, or remove the line.`;
  const bound = { min_value: 'at least', max_value: 'at most' }[issue.type];
  if (bound) return `${name} must be ${bound} ${issue.expected?.slice(2)}, not ${issue.received}.`;
  if (issue.type === 'integer') return `${name} must be a whole number, not ${issue.received}.`;
  if (issue.kind !== 'schema') return `${name}: ${issue.message}.`;
  const expected = { Object: 'a set of keys', Array: 'a list' }[issue.expected ?? ''] ?? issue.expected;
  return `${name} must be ${expected}, not ${issue.received.slice(0, 80)}.${hint(suggestValue(issue))}`;
}

/** Throws a `ConfigError` with every problem and its line. It never falls back to defaults. */
export function parseConfig(text: string, source = CONFIG_PATH): Config {
  const refuse = (problems: ConfigProblem[]) => new ConfigError(source, problems.slice(0, MAX_PROBLEMS));
  if (Buffer.byteLength(text) > MAX_CONFIG_BYTES) {
    throw refuse([
      { line: 1, message: `The file is larger than the limit of ${MAX_CONFIG_BYTES / 1024} KB.` },
    ]);
  }
  if (text.includes('\0')) throw refuse([{ line: 1, message: NOT_UTF_8 }]);
  const { LineCounter, parseDocument } = yaml();
  const lines = new LineCounter();
  const lineAt = (offset: number) => Math.max(1, lines.linePos(offset).line);
  const document = parseDocument(text.replace(/\r\n?/g, '\n').replace(NO_BREAK_SPACES, ' '), {
    lineCounter: lines,
    prettyErrors: false,
    logLevel: 'error',
  });
  if (document.errors.length > 0) {
    throw refuse(
      document.errors.map(({ pos, message }) => ({ line: lineAt(pos[0]), message: `${message}.` })),
    );
  }
  let value: unknown;
  try {
    value = document.toJS() ?? {};
  } catch (error) {
    throw refuse([{ line: 1, message: `${messageOf(error)}.` }]);
  }
  const parsed = v.safeParse(ConfigSchema, value);
  if (parsed.success) {
    // It does no harm in a comment, but would change a label's name or a message.
    if (!JSON.stringify(parsed.output).includes(REPLACEMENT_CHARACTER)) return parsed.output;
    throw refuse([{ line: 1, message: NOT_UTF_8 }]);
  }
  const problems = parsed.issues.map((issue) => {
    const path = (issue.path ?? []).map(({ key }) => key as string | number);
    return { line: lineAt(offsetOf(document, path)), message: describe(issue, path) };
  });
  throw refuse(problems.sort((first, second) => first.line - second.line));
}
