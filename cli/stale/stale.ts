import { loadConfig } from '../../shared/config/load.ts';
import { filesInFolder } from '../../shared/config/local-files.ts';
import type { Config } from '../../shared/config/schema.ts';
import { InputError } from '../../shared/core/errors.ts';
import { dayOf } from '../../shared/core/time.ts';
import { assess } from '../../shared/jobs/stale/assess.ts';
import { withinCap, type Finding } from '../../shared/jobs/stale/cap.ts';
import { checkExemptLabels, type LabelCheck } from '../../shared/jobs/stale/label-check.ts';
import { readNamedConfig } from '../config/file.ts';
import { print, printJson, table } from '../output.ts';
import type { Terminal } from '../terminal.ts';
import { readConversations } from './from-file.ts';

export interface StaleOptions {
  from?: string;
  now?: number;
  project?: string;
  config?: string;
  apply?: boolean;
  json?: boolean;
}

function refuseMismatches({ mismatches }: LabelCheck): void {
  if (mismatches.length > 0)
    throw new InputError(`${mismatches.join('\n')}\nNothing is warned or closed until that is mended.`);
}

/** What one run would do: a step past the cap is left for a later one. */
function capped(
  terminal: Terminal,
  findings: Finding[],
  { stale: { enabled, maxActions } }: Config,
): Finding[] {
  if (!enabled)
    return findings.map((finding) => ({ ...finding, action: 'none', reason: 'the stale job is turned off' }));
  const later = new Set(withinCap(findings, Infinity).slice(maxActions));
  if (later.size > 0)
    print(terminal.stderr, `${later.size} more are due, past the cap of ${maxActions} a run.`);
  return findings.map((finding) =>
    later.has(finding)
      ? {
          ...finding,
          action: 'none',
          reason: `due to ${finding.action}, but past the cap of ${maxActions} a run`,
        }
      : finding,
  );
}

async function fromFile(terminal: Terminal, path: string, options: StaleOptions): Promise<Finding[]> {
  const config = await (options.config
    ? readNamedConfig(terminal, options.config)
    : loadConfig(filesInFolder(terminal.cwd)));
  const conversations = await readConversations(terminal, path);
  refuseMismatches(checkExemptLabels(config, [...new Set(conversations.flatMap(({ item }) => item.labels))]));
  const nowMs = options.now ?? Date.now();
  const findings = conversations.map((conversation) => {
    const { number, title, url } = conversation.item;
    const { action, reason, sinceMs } = assess(conversation, config, nowMs);
    return { number, title, url, action, reason, sinceMs };
  });
  return capped(terminal, findings, config);
}

async function fromGitHub(terminal: Terminal, repository: string, options: StaleOptions): Promise<Finding[]> {
  const { surveyRepository } = await import('./live.ts');
  const config = options.config ? await readNamedConfig(terminal, options.config) : undefined;
  return surveyRepository(terminal, repository, {
    ...options,
    config,
    checkLabels(check) {
      refuseMismatches(check);
      for (const note of check.absent) print(terminal.stderr, note);
    },
    select: (findings, inForce) => capped(terminal, findings, inForce),
  });
}

function show({ stdout }: Terminal, findings: Finding[], applied: boolean): void {
  const actions = ['close', 'warn', 'unmark', 'waiting-on-maintainers', 'none'] as const;
  const groups = actions.map((action) => findings.filter((finding) => finding.action === action));
  const rows = groups
    .slice(0, -1)
    .flat()
    .map(({ number, action, reason, sinceMs, title }) => [
      `#${number}`,
      action,
      sinceMs === undefined ? reason : `${reason} (${dayOf(sinceMs)})`,
      title.replace(/\s+/g, ' ').slice(0, 70),
    ]);
  const counts = actions.map((action, index) => `${groups[index]?.length} ${action}`).join(', ');
  print(
    stdout,
    [...table(rows), `${findings.length} items: ${counts}.${applied ? '' : ' Nothing was written.'}`].join(
      '\n',
    ),
  );
}

export async function stale(
  terminal: Terminal,
  repository: string | undefined,
  options: StaleOptions,
): Promise<void> {
  let findings: Finding[];
  if (options.from !== undefined && repository === undefined)
    findings = await fromFile(terminal, options.from, options);
  else if (options.from === undefined && repository !== undefined)
    findings = await fromGitHub(terminal, repository, options);
  else throw new InputError('Name a repository, or give --from FILE, but not both.');
  if (options.json)
    printJson(
      terminal,
      findings.map(({ number, action, reason }) => ({ number, action, reason })),
    );
  else show(terminal, findings, options.apply ?? false);
}
