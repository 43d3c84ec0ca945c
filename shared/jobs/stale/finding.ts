/** One item's assessment as the daily run and the command line list it, and the cap on a run's steps. */
import type { Config } from '../../config/schema.ts';
import type { Attention } from '../../core/attention.ts';
import { mapConcurrently } from '../../core/concurrency.ts';
import { NEEDS_HUMAN } from '../../core/plan.ts';
import { silentLog, type Model, type ModelSource } from '../../core/ports.ts';
import type { Conversation } from '../../core/subject.ts';
import { readResult } from '../../job.ts';
import { stale } from './definition.ts';
import { follow, type Circumstances } from './follow.ts';
import { readExchange } from './reading.ts';
import type { Assessment } from './steps.ts';

export interface Finding extends Pick<
  Assessment,
  'action' | 'reason' | 'closesOn' | 'waiting' | 'isForPerson'
> {
  number: number;
  title: string;
  attention?: Attention;
  /** The item's job has failed or has tried this very step already, so it must not keep others waiting. */
  isStuck?: boolean;
  /** Set while the model has yet to read the last exchange. Gives the finding once it has. */
  read?: (model: Model) => Promise<Finding>;
}

export interface Rules {
  config: Config;
  nowMs: number;
  hasModel: boolean;
}

export function findingOf(conversation: Conversation, rules: Rules, known: Circumstances = {}): Finding {
  const { config, nowMs, hasModel } = rules;
  const { item } = conversation;
  const { record } = known;
  const {
    effects: _,
    key,
    toRead,
    ...assessed
  } = follow(conversation, config, nowMs, { ...known, hasModel });
  const job = record?.jobs.stale;
  const wasTried = key !== undefined && readResult(stale, job?.result)?.key === key;
  const read =
    toRead &&
    (async (model: Model) =>
      findingOf(conversation, rules, { record, reading: await readExchange(model, toRead) }));
  const { number, title } = item;
  return { number, title, ...assessed, isStuck: wasTried || job?.state === NEEDS_HUMAN, read };
}

/** `read` may turn into a warning, so it counts against the cap. */
export type StepKind = 'close' | 'warn' | 'read';
const STEP_ORDER: string[] = ['close', 'warn', 'read'] satisfies StepKind[];

export function stepOf({ action, read }: Finding): StepKind | Finding['action'] {
  return read && !STEP_ORDER.includes(action) ? 'read' : action;
}

export function isDue(finding: Finding): boolean {
  return finding.action === 'unmark' || STEP_ORDER.includes(stepOf(finding));
}

/** Closes come first, so that a backlog of warnings does not make an announced date slip. */
export function withinCap<Step extends { action: string; isStuck?: boolean }>(
  steps: Step[],
  cap: number,
): Step[] {
  const rank = ({ action, isStuck }: Step) => (isStuck ? STEP_ORDER.length : 0) + STEP_ORDER.indexOf(action);
  return steps
    .filter(({ action }) => STEP_ORDER.includes(action))
    .sort((first, second) => rank(first) - rank(second))
    .slice(0, cap);
}

const READINGS_AT_ONCE = 4;

/** What one run would do: a step past the cap is left for a later one. With `source`, the model reads those within it. */
export async function asOneRun(
  findings: Finding[],
  { stale: { maxActions } }: Config,
  source: ModelSource | undefined,
  warn: (line: string) => void,
): Promise<Finding[]> {
  const steps = findings.map((finding) => ({ action: stepOf(finding), isStuck: finding.isStuck, finding }));
  const later = new Set(withinCap(steps, Infinity).slice(maxActions));
  if (later.size > 0) warn(`${later.size} more are due, past the cap of ${maxActions} a run.`);
  const model = source?.open({ signal: new AbortController().signal, log: silentLog });
  return mapConcurrently(steps, READINGS_AT_ONCE, async (step): Promise<Finding> => {
    const { action, finding } = step;
    if (!later.has(step)) return model && finding.read ? finding.read(model) : finding;
    if (action === 'read') return { ...finding, read: undefined };
    const reason = `due to ${action}, but past the cap of ${maxActions} a run`;
    return { ...finding, action: 'none', reason, read: undefined };
  });
}
