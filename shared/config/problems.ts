/** What can be wrong with a configuration file, in words that say how to mend it. */
import type * as v from 'valibot';
import { InputError } from '../core/errors.ts';
import { ConfigSchema } from './schema.ts';
import { suggestKey, suggestValue } from './suggest.ts';

export type Path = (string | number)[];

export interface ConfigProblem {
  file: string;
  line: number;
  message: string;
}

/** `file:line:`, which editors and CI logs turn into a link. */
export function formatProblem({ file, line, message }: ConfigProblem): string {
  return `${file}:${line}: ${message}`;
}

/** The message has to fit in a comment. `config check` prints the rest. */
const PROBLEMS_IN_A_MESSAGE = 20;

export class ConfigError extends InputError {
  override name = 'ConfigError';
  readonly problems: ConfigProblem[];
  /** What could be read asks for shadow mode, so not even the problems may be posted. */
  readonly isShadow: boolean;

  constructor(problems: ConfigProblem[], isShadow: boolean) {
    super(problems.slice(0, PROBLEMS_IN_A_MESSAGE).map(formatProblem).join('\n'));
    this.problems = problems;
    this.isShadow = isShadow;
  }
}

const OPERATOR_KEY =
  /url|webhook|endpoint|secret|api.?key|budget|spend|dollars|^(chat|events?|slack|models|provider)$/i;

const nameOf = (path: Path) => (path.length > 0 ? `"${path.join('.')}"` : 'The file');
const hint = (suggestion: string | undefined) => (suggestion ? ` Did you mean "${suggestion}"?` : '');

export function describeListForKeys(path: Path): string {
  return `${nameOf(path)} must be a set of keys, not a list.`;
}

export function describeUnknownKey(path: Path): string {
  const advice = OPERATOR_KEY.test(String(path.at(-1)))
    ? " An address, a secret, a model or a spending limit is the operator's setting, and a repository cannot change it."
    : hint(suggestKey(ConfigSchema, path));
  return `Unknown key ${nameOf(path)}.${advice}`;
}

function adviceOnQuotes({ type, input }: v.BaseIssue<unknown>): string | undefined {
  if (type === 'string' && typeof input === 'number') return ' Put it in quotes.';
  return type === 'number' && typeof input === 'string' && /^[\d.]+$/.test(input)
    ? ' Remove the quotes.'
    : undefined;
}

export function describeIssue(issue: v.BaseIssue<unknown>, path: Path): string {
  const name = nameOf(path);
  if (issue.input === undefined) return `${name} is missing.`;
  if (issue.input === null) return `${name} is blank. Give it a value, or remove the line.`;
  const bound = { min_value: 'at least', max_value: 'at most' }[issue.type];
  if (bound) return `${name} must be ${bound} ${issue.expected?.slice(2)}, not ${issue.received}.`;
  if (issue.type === 'integer') return `${name} must be a whole number, not ${issue.received}.`;
  if (issue.kind !== 'schema') return `${name}: ${issue.message}.`;
  const expected = { Object: 'a set of keys', Array: 'a list' }[issue.expected ?? ''] ?? issue.expected;
  const advice = adviceOnQuotes(issue) ?? hint(suggestValue(issue));
  return `${name} must be ${expected}, not ${issue.received.slice(0, 80)}.${advice}`;
}
