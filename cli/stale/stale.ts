import { loadConfig } from '../../shared/config/load.ts';
import { filesInFolder } from '../../shared/config/local-files.ts';
import { byUrgency } from '../../shared/core/attention.ts';
import { InputError } from '../../shared/core/errors.ts';
import { dayOf } from '../../shared/core/time.ts';
import { asOneRun, findingOf, type Finding } from '../../shared/jobs/stale/finding.ts';
import { requireExemptLabels } from '../../shared/jobs/stale/label-check.ts';
import { providerNameFrom } from '../../shared/model/settings.ts';
import { readNamedConfig } from '../config/file.ts';
import { oneLine } from '../../shared/format.ts';
import { notifierFor, print, printJson, table } from '../output.ts';
import type { Flags, Terminal } from '../terminal.ts';
import { readConversations } from './from-file.ts';

type StaleOptions = Flags & { from?: string; now?: number };

async function fromFile(terminal: Terminal, path: string, options: StaleOptions): Promise<Finding[]> {
  const config =
    (await readNamedConfig(terminal, options)) ?? (await loadConfig(filesInFolder(terminal.cwd)));
  const conversations = await readConversations(terminal, path);
  requireExemptLabels(config, [...new Set(conversations.flatMap(({ item }) => item.labels))]);
  const { env } = terminal;
  const hasModel = providerNameFrom(env) || env['REPOKEEPER_MODEL_REPLAY'];
  const model = hasModel
    ? (await import('../../shared/model/source.ts')).modelFromEnvironment(env)
    : undefined;
  const rules = { config, nowMs: options.now ?? Date.now(), hasModel: model !== undefined };
  const findings = conversations.map((conversation) => findingOf(conversation, rules));
  return asOneRun(findings, config, model, notifierFor(terminal));
}

const MAX_WAITING_SHOWN = 15;

function mostUrgentFirst({ attention: first }: Finding, { attention: second }: Finding): number {
  return first && second ? byUrgency(first, second) : Number(!first) - Number(!second);
}

function show({ stdout }: Terminal, findings: Finding[], applied: boolean): void {
  const actions = ['close', 'warn', 'unmark', 'waiting-on-maintainers', 'none'] as const;
  const groups = actions.map((action) => findings.filter((finding) => finding.action === action));
  const waiting = groups[3]!.toSorted(mostUrgentFirst);
  const rows = [...groups.slice(0, 3).flat(), ...waiting.slice(0, MAX_WAITING_SHOWN)].map(
    ({ number, action, reason, waiting: turn, attention, title }) => {
      const why = action === 'waiting-on-maintainers' ? (attention ?? turn) : undefined;
      return [
        `#${number}`,
        action,
        why ? `${why.reason} (${dayOf(why.sinceMs)})` : reason,
        oneLine(title, 70),
      ];
    },
  );
  const hidden = waiting.length - MAX_WAITING_SHOWN;
  const more = hidden > 0 ? [`${hidden} more wait on maintainers; --json lists them all.`] : [];
  const counts = actions.map((action, index) => `${groups[index]?.length} ${action}`).join(', ');
  const total = `${findings.length} items: ${counts}.${applied ? '' : ' Nothing was written.'}`;
  print(stdout, ...table(rows), ...more, total);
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
    findings = await (await import('./live.ts')).fromGitHub(terminal, repository, options);
  else throw new InputError('Name a repository, or give --from FILE, but not both.');
  if (options.json)
    printJson(
      terminal,
      findings.map(({ number, action, reason }) => ({ number, action, reason })),
    );
  else show(terminal, findings, options.apply ?? false);
}
