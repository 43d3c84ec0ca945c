/** Building blocks for options. Each carries its description, which the JSON Schema and the manual show. */
import * as v from 'valibot';

export function option<Schema extends v.GenericSchema>(
  schema: Schema,
  fallback: v.InferInput<Schema>,
  description: string,
) {
  // `nullish`, because YAML reads a key with nothing after it as null.
  return v.nullish(v.pipe(schema, v.description(description)), fallback) as v.GenericSchema<
    v.InferInput<Schema> | null | undefined,
    v.InferOutput<Schema>
  >;
}

/** A group of options that may be left out whole. Unknown keys are refused. */
export function section<Entries extends v.ObjectEntries>(description: string, entries: Entries) {
  const schema = v.strictObject(entries);
  return option(schema, {} as v.InferInput<typeof schema>, description);
}

export const LabelName = v.pipe(v.string(), v.minLength(1), v.maxLength(50));
export const Prose = v.pipe(v.string(), v.maxLength(4000));

export const flag = (fallback: boolean, description: string) => option(v.boolean(), fallback, description);
/** `false` turns a label off. It becomes '', which no item has and nothing adds. */
export const label = (fallback: string, description: string) =>
  v.nullish(
    v.pipe(
      v.union([LabelName, v.literal(false)]),
      v.description(description),
      v.transform((name) => name || ''),
    ),
    fallback,
  );
export const text = (fallback: string, description: string) => option(Prose, fallback, description);
export const names = (fallback: string[], description: string) =>
  option(v.array(v.pipe(v.string(), v.minLength(1))), fallback, description);
export const count = (fallback: number, description: string, minimum = 1) =>
  option(v.pipe(v.number(), v.integer(), v.minValue(minimum)), fallback, description);
