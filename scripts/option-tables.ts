/** The manual's tables of options, from the configuration's JSON Schema. */
import type { JsonSchema } from '@valibot/to-json-schema';
import { configJsonSchema } from '../cli/config/schema.ts';

type Option = [name: string, schema: JsonSchema];

const LONGEST_DEFAULT_SHOWN = 40;

/** Every option may be null, which means its default. */
function withoutNull(definition: unknown): JsonSchema {
  const { anyOf = [], ...outer } = definition as JsonSchema;
  const choice = (anyOf as JsonSchema[]).find(({ type }) => type !== 'null');
  return choice ? { ...withoutNull(choice), ...outer } : outer;
}

function optionsOf({ properties = {} }: JsonSchema): Option[] {
  return Object.entries(properties).map(([name, definition]) => [name, withoutNull(definition)]);
}

function shownDefault({ default: fallback }: JsonSchema): string {
  if (fallback === undefined) return 'unset';
  const text = typeof fallback === 'string' && fallback ? fallback : JSON.stringify(fallback);
  return text.length > LONGEST_DEFAULT_SHOWN ? 'text' : `\`${text}\``;
}

/** The type shows in the default, so only a range or a format is added. */
function meaning({ description = '', minimum, maximum, format }: JsonSchema): string {
  if (format === 'date') return `${description} Written as \`2027-01-31\`.`;
  return maximum === undefined ? description : `${description} ${minimum}–${maximum}.`;
}

const row = (...cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
const namesIn = ([, schema]: Option) => Object.keys(schema.properties ?? {}).join();

/** Sections with the same options, such as the kinds of stale item, share their rows. */
function sharedRows(sections: Option[]): string[] {
  const columns = sections.map(([, schema]) => optionsOf(schema));
  return columns.at(-1)!.map(([name, schema], at) => {
    const defaults = columns.map((options) => shownDefault(options[at]![1]));
    return row(
      `\`*.${name}\``,
      new Set(defaults).size > 1 ? defaults.join(', ') : defaults[0]!,
      meaning(schema),
    );
  });
}

function rows(options: Option[], prefix = ''): string[] {
  return options.flatMap((option) => {
    const [name, schema] = option;
    const key = prefix + name;
    if (!schema.properties) {
      const entry = schema.items ? optionsOf(withoutNull(schema.items)) : [];
      return [row(`\`${key}\``, shownDefault(schema), meaning(schema)), ...rows(entry, `${key}[].`)];
    }
    const heading = row(`**\`${key}\`**`, '', meaning(schema));
    const alike = options.filter((other) => namesIn(other) === namesIn(option));
    if (alike.length === 1) return [heading, ...rows(optionsOf(schema), `${key}.`)];
    return option === alike.at(-1) ? [heading, ...sharedRows(alike)] : [heading];
  });
}

export function optionTables(): string {
  const table = (options: Option[]) =>
    ['| Option | Default | Meaning |', '|---|---|---|', ...rows(options)].join('\n');
  const all = optionsOf(configJsonSchema());
  const sections = all
    .filter(([, schema]) => schema.properties)
    .flatMap(([name, schema]) => [`### \`${name}\``, meaning(schema), table(optionsOf(schema))]);
  return `\n${[table(all.filter(([, schema]) => !schema.properties)), ...sections].join('\n\n')}\n\n`;
}
