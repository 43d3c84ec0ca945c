/** Mends small slips in an answer, guided by its schema, so that one slip does not discard the rest. */
import * as v from 'valibot';
import { parseJson, isRecord } from '../core/validate.ts';

/** The parts of valibot's schemas that say what a value should be. */
interface Shape extends v.GenericSchema {
  wrapped?: Shape;
  entries?: Record<string, Shape>;
  item?: Shape;
  options?: unknown[];
  literal?: unknown;
}

/** Any other lone value stands for a list of one. */
const NOTHING = /^\s*(?:none|n\/a|null)?\s*$/i;
const BOOLEANS = new Map(Object.entries({ true: true, yes: true, false: false, no: false }));

const spelling = (word: unknown) =>
  String(word)
    .toLowerCase()
    .replace(/[\s_-]/g, '');

function cutToLength<Value extends string | unknown[]>(schema: Shape, value: Value) {
  const excess = v.safeParse(schema, value).issues?.find(({ type, path }) => type === 'max_length' && !path);
  return excess ? value.slice(0, excess.requirement as number) : value;
}

function repairList(schema: Shape, item: Shape, value: unknown): unknown {
  if (typeof value === 'string' && NOTHING.test(value)) return value;
  const list: unknown[] = Array.isArray(value) ? value : [value];
  const kept = list.map((entry) => repaired(item, entry)).filter((entry) => v.is(item, entry));
  // An empty list says "nothing found", which the model did not say.
  return kept.length > 0 ? cutToLength(schema, kept) : list;
}

function repairFields(entries: Record<string, Shape>, value: Record<string, unknown>): unknown {
  const fields = Object.entries(value).flatMap(([name, given]) => {
    const schema = Object.hasOwn(entries, name) ? entries[name] : undefined;
    if (!schema) return [[name, given]];
    const field = repaired(schema, given);
    const isOptional = ['optional', 'nullish', 'exact_optional'].includes(schema.type);
    // Half of an optional text, such as a suggested fix, is worse than none.
    const wasCut = schema.wrapped?.type === 'string' && field !== given;
    return isOptional && (wasCut || !v.is(schema, field)) ? [] : [[name, field]];
  });
  return Object.fromEntries(fields);
}

/** The value with every slip mended that can be. It may still be invalid. */
export function repaired(schema: Shape, given: unknown): unknown {
  const { type, wrapped, entries, item, options = [] } = schema;
  if (given === null || given === undefined) return given;
  if (wrapped) return repaired(wrapped, given);
  // Small models write a nested object or list as a string of JSON.
  const value = (entries ?? item) && typeof given === 'string' ? (parseJson(given) ?? given) : given;
  if (entries) return isRecord(value) ? repairFields(entries, value) : value;
  if (item) return repairList(schema, item, value);
  if (type === 'variant' || type === 'union') {
    const readings = [value, ...(options as Shape[]).map((option) => repaired(option, value))];
    return readings.find((reading) => v.is(schema, reading)) ?? value;
  }
  if (typeof value !== 'string') return value;
  if (type === 'string') return cutToLength(schema, value);
  if (type === 'number')
    return /^\s*#?-?\d+(?:\.\d+)?\s*$/.test(value) ? Number(value.replace('#', '')) : value;
  if (type === 'boolean') return BOOLEANS.get(spelling(value)) ?? value;
  const choices = type === 'literal' ? [schema.literal] : options;
  return (
    choices.find((choice) => choice === value) ??
    choices.find((choice) => spelling(choice) === spelling(value)) ??
    value
  );
}
