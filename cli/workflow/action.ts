import { runWorkflow, type ActionListener } from '../../infra/workflow/action.ts';
import { messageOf } from '../../shared/core/errors.ts';
import type { Store } from '../../shared/core/ports.ts';
import { isSkip } from '../../shared/job.ts';
import { spentBy, readLedgers } from '../../shared/model/ledger.ts';
import { readEvent } from '../event.ts';
import { reportFailure } from '../failure.ts';
import { withLocalServices } from '../local.ts';
import { print } from '../output.ts';
import { staleListener } from '../stale/live.ts';
import type { Terminal } from '../terminal.ts';
import { printReports, publishSummary, type RunSummary } from './report.ts';

const DAILY_EVENTS = ['schedule', 'workflow_dispatch'];

function actionListener(terminal: Terminal, store: Store, summary: RunSummary): ActionListener {
  return {
    ...staleListener(terminal),
    note: (line) => summary.notes.push(line),
    onSaved: () => (summary.isSaved = true),
    onReports: (reports) => printReports(terminal, store, reports, summary),
    onStaleStep(step) {
      summary.rows.push({ ...step, job: 'stale' });
      print(terminal.stdout, `stale: #${step.number} ${step.summary}`);
    },
    onFailure(error) {
      summary.notes.push(messageOf(error));
      terminal.exitCode = reportFailure(terminal, error);
    },
  };
}

export async function runAction(terminal: Terminal): Promise<void> {
  const summary: RunSummary = { rows: [], notes: [], dollars: 0 };
  const event = DAILY_EVENTS.includes(terminal.env.GITHUB_EVENT_NAME ?? '')
    ? undefined
    : await readEvent(terminal);
  if (event && isSkip(event)) print(terminal.stdout, `Nothing to do: ${event.skip}.`);
  else {
    await withLocalServices(terminal, async (services) => {
      const listener = actionListener(terminal, services.store, summary);
      await runWorkflow(services, terminal.env, event, listener).catch(listener.onFailure);
      summary.dollars = spentBy(await readLedgers(services.store), 'overall');
    });
  }
  publishSummary(terminal, summary);
}
