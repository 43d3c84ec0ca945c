import { readFileSync } from 'node:fs';
import { configJsonSchemaText } from '../cli/config/schema.ts';
import { ACTION_PLACEHOLDER, workflowText } from '../infra/workflow/template.ts';
import { JOBS } from '../shared/jobs/table.ts';
import { commandTable } from '../shared/text/commands.ts';
import { optionTables } from './option-tables.ts';
import { triageSchemaFile } from './triage-schema.ts';

const SCHEMA = new URL('../schemas/repokeeper.json', import.meta.url);
const WORKFLOW = new URL('../examples/workflow.yml', import.meta.url);
const MANUAL = new URL('../docs/configuration.md', import.meta.url);
const GENERATED_PART =
  /(?<=<!-- options: written by `npm run generate` -->\n)[^]*(?=<!-- end of options -->)/;
const COMMANDS_PAGE = new URL('../docs/commands.md', import.meta.url);
const COMMANDS_PART =
  /(?<=<!-- commands: written by `npm run generate` -->\n)[^]*(?=<!-- end of commands -->)/;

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
