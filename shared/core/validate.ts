import * as v from 'valibot';
import { InputError, messageOf } from './errors.ts';

/** Names each wrong field and what it should have been. */
export function describeIssues(issues: readonly v.BaseIssue<unknown>[]): string {
  return issues
    .slice(0, 5)
    .map((issue) => {
      const path = v.getDotPath(issue);
      if (path && issue.input === undefined) return `${path} is missing`;
      return `${path ? `${path}: ` : ''}${issue.message.slice(0, 200)}`;
    })
    .join('; ');
}

/** `source` names where the value came from, for the error. */
export function parseInput<Value>(
  schema: v.GenericSchema<unknown, Value>,
  input: unknown,
  source: string,
): Value {
  const parsed = v.safeParse(schema, input);
  if (!parsed.success) throw new InputError(`${source}: ${describeIssues(parsed.issues)}.`);
  return parsed.output;
}

export function parseJsonInput<Value>(
  schema: v.GenericSchema<unknown, Value>,
  text: string,
  source: string,
): Value {
  let input: unknown;
  try {
    input = JSON.parse(text);
  } catch (error) {
    throw new InputError(`${source} is not valid JSON: ${messageOf(error)}.`);
  }
  return parseInput(schema, input, source);
}

/** One value a line. Blank lines are skipped. */
export function parseJsonLines<Value>(schema: v.GenericSchema<unknown, Value>, text: string, source: string) {
  const parse = (line: string, index: number) => parseJsonInput(schema, line, `${source}, line ${index + 1}`);
  return text.split('\n').flatMap((line, index) => (line.trim() ? [parse(line.trim(), index)] : []));
}

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
