import { readFileSync } from 'node:fs';
import { configJsonSchemaText, configOptions, type ConfigOption } from '../cli/config/options.ts';
import { ACTION_PLACEHOLDER, workflowText } from '../infra/workflow/template.ts';
import { JOBS } from '../shared/jobs/table.ts';
import { commandTable } from '../shared/text/commands.ts';
import { triageSchemaFile } from './triage-schema.ts';

const SCHEMA = new URL('../schemas/repokeeper.json', import.meta.url);
const WORKFLOW = new URL('../examples/workflow.yml', import.meta.url);
const MANUAL = new URL('../docs/configuration.md', import.meta.url);
const GENERATED_PART =
  /(?<=<!-- options: written by `npm run generate` -->\n)[^]*(?=<!-- end of options -->)/;
const COMMANDS_PAGE = new URL('../docs/commands.md', import.meta.url);
const COMMANDS_PART =
  /(?<=<!-- commands: written by `npm run generate` -->\n)[^]*(?=<!-- end of commands -->)/;
const LONGEST_DEFAULT_SHOWN = 40;

function shownDefault(fallback: unknown): string {
  if (fallback === undefined || fallback === '') return '';
  const text = typeof fallback === 'string' ? fallback : JSON.stringify(fallback);
  return text.length > LONGEST_DEFAULT_SHOWN ? 'see `init`' : `\`${text}\``;
}

function rows(options: ConfigOption[], prefix = ''): string[] {
  return options.flatMap(({ name, description, accepts, fallback, options: inner, entryOptions }) => {
    const key = prefix + name;
    const cells =
      inner.length > 0
        ? [`**\`${key}\`**`, '', '', description]
        : [`\`${key}\``, accepts, shownDefault(fallback), description];
    const row = `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
    return [row, ...rows(inner, `${key}.`), ...rows(entryOptions, `${key}[].`)];
  });
}

function optionTables(): string {
  const table = (title: string, about: string, options: ConfigOption[]) =>
    [
      '',
      `### ${title}`,
      '',
      about,
      '',
      '| Option | Accepts | Default | Meaning |',
      '|---|---|---|---|',
      ...rows(options),
      '',
    ].join('\n');
  const all = configOptions();
  const sections = all.filter(({ options }) => options.length > 0);
  return [
    table(
      'Top level',
      'Options outside any section.',
      all.filter((option) => !sections.includes(option)),
    ),
    ...sections.map(({ name, description, options }) => table(`\`${name}\``, description, options)),
    '\n',
  ].join('');
}

export function generatedFiles(): { url: URL; text: string }[] {
  return [
    triageSchemaFile(),
    { url: SCHEMA, text: configJsonSchemaText() },
    { url: WORKFLOW, text: workflowText(JOBS, ACTION_PLACEHOLDER) },
    {
      url: COMMANDS_PAGE,
      text: readFileSync(COMMANDS_PAGE, 'utf8').replace(COMMANDS_PART, `\n${commandTable()}\n\n`),
    },
    { url: MANUAL, text: readFileSync(MANUAL, 'utf8').replace(GENERATED_PART, optionTables) },
  ];
}
