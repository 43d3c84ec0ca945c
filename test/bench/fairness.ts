/** `tsx test/bench/fairness.ts [issues]`: how long a quiet repository's new issue waits while another one floods. */
import { formatDuration } from '../../shared/format.ts';
import { table } from '../../cli/output.ts';
import { MINUTE_MS, SECOND_MS } from '../../shared/core/time.ts';
import { runFlood } from '../support/flood.ts';

const issues = Number(process.argv[2] ?? 2000);
// Behind the whole flood, then as the hour's limits run out, and just as they are renewed.
const quietAtMs = [SECOND_MS, ...[5, 20, 45, 60.1, 70].map((minutes) => minutes * MINUTE_MS)];

const rows = [['host', 'installation', 'no flood', 'flood, one queue', 'flood', 'flood answered', 'refused']];
for (const host of ['serve', 'Cloud Tasks'] as const) {
  for (const quietOwner of ['acme', 'other'] as const) {
    const flood = { host, issues, quietOwner, quietAtMs };
    const fair = await runFlood(flood);
    const runs = [
      await runFlood({ ...flood, issues: 0 }),
      await runFlood({ ...flood, oneQueue: true }),
      fair,
    ];
    rows.push([
      host,
      quietOwner === 'acme' ? 'same' : 'another',
      ...runs.map(({ longestWaitMs }) => formatDuration(longestWaitMs)),
      `${fair.noisyAnswered} in ${formatDuration(fair.elapsedMs)}`,
      String(fair.refused),
    ]);
  }
}
console.log(table(rows).join('\n'));

const burst = { host: 'serve' as const, issues: 300, quietOwner: 'acme' as const, quietAtMs: [] };
const times = [await runFlood({ ...burst, oneQueue: true }), await runFlood(burst)];
const [plain, fair] = times.map(({ elapsedMs }) => Math.round(elapsedMs / SECOND_MS));
console.log(`A burst of ${burst.issues} to an idle serve: ${fair} s, and ${plain} s with one queue.`);
