import { toJsonSchema, type JsonSchema } from '@valibot/to-json-schema';
import { ConfigSchema } from '../../shared/config/schema.ts';

export function configJsonSchema(): JsonSchema {
  // A rule that JSON Schema cannot express is left to `config check`.
  const { $schema, ...schema } = toJsonSchema(ConfigSchema, { errorMode: 'ignore', typeMode: 'input' });
  // A file that holds only comments is null.
  return { $schema, title: 'Repokeeper configuration', ...schema, type: ['object', 'null'] };
}

export function configJsonSchemaText(): string {
  return `${JSON.stringify(configJsonSchema(), null, 2)}\n`;
}
