/** The part of `stale` that talks to GitHub. A run on a file never loads it. */
import { mayWrite } from '../../shared/admit.ts';
import { InputError } from '../../shared/core/errors.ts';
import { sameName } from '../../shared/core/subject.ts';
import { WHOLE_REPOSITORY } from '../../shared/core/task.ts';
import { adoptLabels } from '../../shared/config/labels.ts';
import { readLabelNames } from '../../shared/github/reads.ts';
import type { Repository } from '../../shared/github/repository.ts';
import { isDue, stepOf, type Finding } from '../../shared/jobs/stale/finding.ts';
import { confirm, listing, readUnconfirmed, rechecksOf } from '../../shared/jobs/stale/listing.ts';
import { loginOfToken } from '../../shared/github/client.ts';
import { readConfig } from '../../shared/github/config.ts';
import { surveyPage } from '../../shared/jobs/stale/survey.ts';
import { updateJobRecord } from '../../shared/runner/lease.ts';
import { runJob } from '../../shared/runner/run.ts';
import { runWithFollowUps } from '../../shared/runner/run-tasks.ts';
import type { Services } from '../../shared/runner/services.ts';
import { readNamedConfig } from '../config/file.ts';
import { SHADOW_MODE } from '../effects.ts';
import { withRepository } from '../installation.ts';
import { progressBar, print } from '../output.ts';
import type { Terminal } from '../terminal.ts';
import { asOneRun, requireExemptLabels, type StaleOptions } from './one-run.ts';
import { noteOutcome } from '../outcome.ts';

/** Starts the reason of a step that was due, and that shadow mode kept back. */
export const WITHHELD = 'shadow mode: ';

/** Warnings posted under another name than the one we look for would be posted again and again. */
async function requireOwnName({ settings }: Services, { api, botLogin }: Repository): Promise<void> {
  if (!settings.token || !settings.botLogin) return;
  const holder = await loginOfToken(api);
  if (!sameName(holder, botLogin)) {
    throw new InputError(
      `GITHUB_TOKEN writes as ${holder}, not as ${botLogin}. Use the App's credentials, or unset REPOKEEPER_BOT_LOGIN.`,
    );
  }
}

export async function surveyRepository(terminal: Terminal, repository: string, options: StaleOptions) {
  const named = await readNamedConfig(terminal, options);
  return withRepository(terminal, repository, options, async (connected) => {
    const { services, github } = connected;
    if (options.apply) await requireOwnName(services, github);
    const [given, labels] = await Promise.all([
      named ?? readConfig(services, github),
      readLabelNames(github),
    ]);
    const config = adoptLabels(given, labels);
    for (const note of requireExemptLabels(config, labels)) print(terminal.stderr, note);

    if (!mayWrite(config)) print(terminal.stderr, `${SHADOW_MODE} Nothing is written, even with --apply.`);

    const context = {
      github,
      store: services.store,
      config,
      nowMs: options.now ?? services.clock.now(),
      hasModel: services.model !== undefined,
    };
    const unconfirmed = options.apply ? await readUnconfirmed(services.store, github.id) : {};
    const found: Finding[] = [];
    let link: string | undefined;
    do {
      const page = await surveyPage(context, link);
      found.push(...page.rows);
      link = page.next;
    } while (link);
    // An applied step is read by the item's own job, which keeps the reading and heeds the budget.
    const findings = await asOneRun(terminal, found, config, options.apply ? undefined : services.model);
    if (!options.apply) return findings;

    const inbox = listing({ atMs: context.nowMs, count: 0, items: [] }, found);
    await updateJobRecord(services, connected.task('stale-scan', WHOLE_REPOSITORY), (job) => ({
      ...job,
      result: { ...(job.result as object), inbox },
    }));
    const steps = findings.filter(isDue);
    const advance = progressBar(terminal, 'Applying', steps.length);
    for (const step of steps) {
      const intent = stepOf(step) === 'unmark' ? 'recheck' : 'step';
      const task = { ...connected.task('stale', step.number, 'stale-scan'), intent } as const;
      const report = (await runWithFollowUps(services, task, { only: 'stale' })).at(-1)!;
      noteOutcome(terminal, report);
      // The job read the item again, so what it did is what is reported.
      const done = report.changes.length > 0 && (report.plan?.result as Finding | undefined);
      step.action = done ? done.action : 'none';
      step.reason = done ? done.reason : `${config.mode === 'shadow' ? WITHHELD : ''}${report.summary}`;
      advance();
    }
    for (const number of rechecksOf(confirm(unconfirmed, found))) {
      if (!steps.some((step) => step.number === number))
        await runWithFollowUps(services, connected.task('stale', number), { only: 'stale' });
    }
    if (config.inbox.issue) {
      const task = connected.task('inbox', WHOLE_REPOSITORY);
      noteOutcome(terminal, { ...(await runJob(services, task)), task });
    }
    return findings;
  });
}
