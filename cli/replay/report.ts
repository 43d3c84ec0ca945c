import { scoreRows } from '../eval/scores.ts';
import { writeReplayReport } from '../report.ts';
import type { Terminal } from '../terminal.ts';
import type { ReplayedCase } from '../../shared/replay/case.ts';
import type { Summary } from './summary.ts';

export async function writeReport(
  terminal: Terminal,
  path: string,
  serverUrl: string,
  summary: Summary,
  cases: ReplayedCase[],
): Promise<void> {
  await writeReplayReport(terminal, path, {
    repository: summary.repository,
    serverUrl,
    runs: cases.flatMap(({ runs }) => runs),
    scores: scoreRows(summary.scores).map(([label, value, interval, count]) => ({
      label,
      value,
      note: `95% interval ${interval}; cases: ${count}`,
    })),
    wouldHaveClosed: summary.would_have_closed.map(({ number, title, quality, ending }) => ({
      number,
      title,
      reason: `We said ${quality}, and it was ${ending}.`,
    })),
  });
}
