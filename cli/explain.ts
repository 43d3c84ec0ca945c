import { describeActions, explainItem, type ExplainedJob } from '../shared/explain.ts';
import { readRunsOf, type RunRecord } from '../shared/core/run-record.ts';
import { isParked, type ItemRecord } from '../shared/core/item-record.ts';
import { addUsage, NO_USAGE, type Usage } from '../shared/core/usage.ts';
import { JOBS } from '../shared/jobs/table.ts';
import { postedTexts } from '../shared/posted.ts';
import { requireItemReference } from './item-reference.ts';
import { print, printJson } from './output.ts';
import type { Terminal, Flags } from './terminal.ts';
import {
  formatCount,
  formatDollars,
  formatDuration,
  formatItem,
  formatTime,
  oneLine,
} from '../shared/format.ts';
import { withInstallation } from './installation.ts';
import { findRecord } from '../shared/listings.ts';

function describeUsage({
  turns,
  inputTokens,
  cachedTokens,
  outputTokens,
  thinkingTokens,
  dollars,
}: Usage): string {
  if (turns === 0) return 'no model turns';
  const input = `${formatCount(inputTokens)} tokens in (${formatCount(cachedTokens)} cached)`;
  const output = `${formatCount(outputTokens)} out, ${formatCount(thinkingTokens)} thinking`;
  return `${turns} model turn${turns === 1 ? '' : 's'}, ${input}, ${output}, ${formatDollars(dollars)}`;
}

function describeJob(
  record: ItemRecord,
  { job, state, summary, engine, isShadow, sections }: ExplainedJob,
): string[] {
  const kept = record.jobs[job];
  const notes = [state, isShadow && 'shadow mode', engine === 'evidence' && 'no model'].filter(Boolean);
  return [
    '',
    `${job}${notes.length > 0 ? ` (${notes.join(', ')})` : ''}: ${oneLine(kept?.summary ?? summary ?? 'nothing decided yet')}`,
    ...(kept?.deferred ? [`  Put off (${kept.deferred}). It will be tried again.`] : []),
    ...(isParked(record, job) ? [`  To run it again: repokeeper retry ${formatItem(record)}`] : []),
    ...sections.flatMap(({ title, lines }) => [
      `  ${title}`,
      ...lines.map(({ path, text }) => `    ${path ? `${oneLine(path)}  ` : ''}${oneLine(text)}`),
    ]),
  ];
}

function describeRun(run: RunRecord): string[] {
  const stages = Object.entries(run.stageMs).map(
    ([name, durationMs]) => `${name} ${formatDuration(durationMs)}`,
  );
  const details = [
    run.summary,
    stages.length > 0 ? `stages: ${stages.join(', ')}` : '',
    run.usage.turns > 0 ? describeUsage(run.usage) : '',
    describeActions(run).join(', '),
  ];
  const took = formatDuration(run.finishedAtMs - run.startedAtMs);
  return [
    `  ${formatTime(run.startedAtMs)}  ${run.job} on ${run.cause}${run.shadow ? ' in shadow mode' : ''}: ${run.outcome} in ${took} (attempt ${run.attempt}, run ${run.id})`,
    ...details.filter(Boolean).map((detail) => `    ${oneLine(detail)}`),
    ...postedTexts(run).flatMap(({ title, body }) => [
      `    ${oneLine(title)}:`,
      ...body.split(/\r\n?|\n/).map((line) => `    | ${line}`.trimEnd()),
    ]),
  ];
}

export async function explain(terminal: Terminal, item: string, options: Flags) {
  const { record, runs } = await withInstallation(terminal, options, async ({ store }) => {
    const found = await findRecord(store, requireItemReference(item));
    return { record: found, runs: await readRunsOf(store, found.repositoryId, found.number) };
  });
  const { repository, number, title, ignored = false, confidential = false } = record;
  const jobs = explainItem(JOBS, record, runs);
  const usage = runs.map((run) => run.usage).reduce(addUsage, NO_USAGE);
  if (options.json)
    return printJson(terminal, { repository, number, title, ignored, confidential, jobs, runs, usage });
  print(
    terminal.stdout,
    `${formatItem(record)}  ${oneLine(title)}`,
    ...(confidential ? ['It reports a vulnerability. Nothing below has been posted; keep it private.'] : []),
    ...(ignored ? ['A maintainer asked Repokeeper to leave it alone.'] : []),
    ...jobs.flatMap((job) => describeJob(record, job)),
    '',
    `Runs (UTC): ${runs.length}, with ${describeUsage(usage)}`,
    ...runs.flatMap(describeRun),
  );
}
