/** A whole stale run in one process, for a command or a workflow. An App spreads the same work over tasks. */
import { mayWrite, refuseIfArchived } from './admit.ts';
import { adoptLabels } from './config/labels.ts';
import type { Config } from './config/schema.ts';
import { InputError } from './core/errors.ts';
import { sameName } from './core/subject.ts';
import { WHOLE_REPOSITORY } from './core/task.ts';
import { loginOfToken } from './github/client.ts';
import { readConfig } from './github/config.ts';
import { readLabelNames } from './github/reads.ts';
import { asOneRun, isDue, stepOf, type Finding } from './jobs/stale/finding.ts';
import { requireExemptLabels } from './jobs/stale/label-check.ts';
import { confirm, listing, readUnconfirmed, rechecksOf } from './jobs/stale/listing.ts';
import { surveyPage } from './jobs/stale/survey.ts';
import type { Connected } from './runner/connect.ts';
import { updateJobRecord } from './runner/lease.ts';
import { runJob } from './runner/run.ts';
import { runWithFollowUps, type TaskReport } from './runner/run-tasks.ts';

export interface StaleListener {
  warn: (line: string) => void;
  onShadowMode(): void;
  /** Returns what to call after each step. */
  onSteps(total: number): () => void;
  /** Throws to end the run. */
  onReport(report: TaskReport): void;
}

export interface StaleOutcome extends Finding {
  /** A step was due, and shadow mode kept it back. */
  isWithheld?: boolean;
}

/** Warnings posted under another name than the one we look for would be posted again and again. */
async function requireOwnName({ services: { settings }, github: { api, botLogin } }: Connected) {
  if (!settings.token || !settings.botLogin) return;
  const holder = await loginOfToken(api);
  if (!sameName(holder, botLogin)) {
    throw new InputError(
      `GITHUB_TOKEN writes as ${holder}, not as ${botLogin}. Use the App's credentials, or unset REPOKEEPER_BOT_LOGIN.`,
    );
  }
}

async function survey({ services: { store, model }, github }: Connected, config: Config, nowMs: number) {
  const found: Finding[] = [];
  let link: string | undefined;
  do {
    const page = await surveyPage({ github, store, config, nowMs, hasModel: model !== undefined }, link);
    found.push(...page.rows);
    link = page.next;
  } while (link);
  return found;
}

/** The item's job reads the item again, so what it did is what is reported. */
async function applyStep(
  { services, task }: Connected,
  step: Finding,
  config: Config,
  listener: StaleListener,
) {
  const intent = stepOf(step) === 'unmark' ? 'recheck' : 'step';
  const first = { ...task('stale', step.number, 'stale-scan'), intent } as const;
  const report = (await runWithFollowUps(services, first, { only: 'stale' })).at(-1)!;
  listener.onReport(report);
  const done = report.changes.length > 0 && report.plan?.result;
  if (done) return { action: done.action, reason: done.reason };
  const isWithheld = !mayWrite(config);
  return { action: 'none', reason: `${isWithheld ? 'shadow mode: ' : ''}${report.summary}`, isWithheld };
}

export async function runStale(
  connected: Connected,
  { apply, ...given }: { apply?: boolean; config?: Config; nowMs?: number },
  listener: StaleListener,
): Promise<StaleOutcome[]> {
  const { services, github, task } = connected;
  refuseIfArchived(github);
  if (apply) await requireOwnName(connected);
  const [written, labels] = await Promise.all([
    given.config ?? readConfig(services, github),
    readLabelNames(github),
  ]);
  const config = adoptLabels(written, labels);
  for (const note of requireExemptLabels(config, labels)) listener.warn(note);
  if (!mayWrite(config)) listener.onShadowMode();

  const nowMs = given.nowMs ?? services.clock.now();
  const unconfirmed = apply ? await readUnconfirmed(services.store, github.id) : {};
  const found = await survey(connected, config, nowMs);
  // An applied step is read by the item's own job, which keeps the reading and heeds the budget.
  const findings = await asOneRun(found, config, apply ? undefined : services.model, listener.warn);
  if (!apply) return findings;

  const inbox = listing({ atMs: nowMs, count: 0, items: [] }, found);
  await updateJobRecord(services, task('stale-scan', WHOLE_REPOSITORY), (job) => ({
    ...job,
    result: Object.assign({}, job.result, { inbox }),
  }));
  const steps = findings.filter(isDue);
  const advance = listener.onSteps(steps.length);
  for (const step of steps) {
    Object.assign(step, await applyStep(connected, step, config, listener));
    advance();
  }
  for (const number of rechecksOf(confirm(unconfirmed, found))) {
    if (!steps.some((step) => step.number === number))
      await runWithFollowUps(services, task('stale', number), { only: 'stale' });
  }
  if (config.inbox.issue) {
    const update = task('inbox', WHOLE_REPOSITORY);
    listener.onReport({ ...(await runJob(services, update)), task: update });
  }
  return findings;
}
