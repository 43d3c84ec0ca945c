/** The configuration's schema as data, for the JSON Schema, the `init` file and the table in the manual. */
import { toJsonSchema, type JsonSchema } from '@valibot/to-json-schema';
import { ConfigSchema } from '../../shared/config/schema.ts';

export interface ConfigOption {
  name: string;
  description: string;
  /** In words: `1 to 25`, `` `live` or `shadow` ``. */
  accepts: string;
  fallback: unknown;
  /** The options of a section. */
  options: ConfigOption[];
  /** The keys of each entry, for a list of sections. */
  entryOptions: ConfigOption[];
}

export function configJsonSchema(): JsonSchema {
  // A rule that JSON Schema cannot express is left to `config check`.
  const { $schema, ...schema } = toJsonSchema(ConfigSchema, { errorMode: 'ignore', typeMode: 'input' });
  // A file that holds only comments is null.
  return { $schema, title: 'Repokeeper configuration', ...schema, type: ['object', 'null'] };
}

export function configJsonSchemaText(): string {
  return `${JSON.stringify(configJsonSchema(), null, 2)}\n`;
}

/** Every option may be null, which means its default. */
function withoutNull(definition: unknown): JsonSchema {
  const { anyOf = [], ...outer } = definition as JsonSchema;
  const choices = (anyOf as JsonSchema[]).filter(({ type }) => type !== 'null');
  if (choices.length > 1) return { ...outer, anyOf: choices };
  return choices[0] ? { ...withoutNull(choices[0]), ...outer } : outer;
}

function accepted(schema: JsonSchema): string {
  const { type, minimum, maximum } = schema;
  if (schema.anyOf) return schema.anyOf.map((choice) => accepted(withoutNull(choice))).join(' or ');
  if (schema.const === false) return '`false`';
  if (schema.enum)
    return schema.enum.map((value) => `\`${JSON.stringify(value).replaceAll('"', '')}\``).join(', ');
  if (type === 'array') return 'list';
  if (type === 'boolean') return '`true`, `false`';
  if (type === 'object') return 'keys and values';
  if (type === 'string') return schema.format ?? 'text';
  if (minimum === undefined) return 'number';
  return maximum === undefined ? `${minimum} or more` : `${minimum} to ${maximum}`;
}

function optionsOf({ properties = {} }: JsonSchema): ConfigOption[] {
  return Object.entries(properties).map(([name, definition]) => {
    const schema = withoutNull(definition);
    return {
      name,
      description: schema.description ?? '',
      accepts: accepted(schema),
      fallback: schema.default,
      options: optionsOf(schema),
      entryOptions: schema.items ? optionsOf(withoutNull(schema.items)) : [],
    };
  });
}

export function configOptions(): ConfigOption[] {
  return optionsOf(configJsonSchema());
}
