import { DAY_MS, HOUR_MS } from '../../shared/core/time.ts';
import { abandonedPull } from '../jobs/stale/scenes.ts';
import type { App } from '../support/app.ts';

const report = (title: string) => ({
  title,
  body: `Running \`widgets merge a.json b.json\` throws a TypeError in mergeConfig. I expected a merged file. (${title})`,
});
const CONFLICT = `${'<'.repeat(7)} HEAD\na\n${'='.repeat(7)}\nb\n${'>'.repeat(7)} other\n`;

export const NUMBERS = {
  old: 1,
  abandoned: 2,
  triaged: 3,
  reviewed: 4,
  undone: 5,
  halfApplied: 6,
  queued: 7,
};

/** What people did while 0.1.0 served the repository. That release did its work between the steps. */
export const STEPS: ((app: Pick<App, 'github' | 'clock'>) => unknown)[] = [
  ({ github }) =>
    github.openIssue({ ...report('Older than the installation'), createdAt: '2020-01-01T00:00:00Z' }),
  (app) => abandonedPull(app),
  ({ github, clock }) => {
    clock.advance(40 * DAY_MS);
    github.openIssue(report('Merging crashes'));
    github.openPullRequest({ changes: { 'notes.ts': CONFLICT } });
  },
  ({ github }) =>
    github.comment(github.item(NUMBERS.triaged), { author: 'maintainer', body: '/repokeeper explain' }),
  ({ github, clock }) => {
    clock.advance(HOUR_MS);
    github.openIssue(report('Nested keys are lost'));
  },
  ({ github, clock }) => {
    clock.advance(HOUR_MS);
    github.openIssue(report('Arrays come out empty'));
  },
  ({ github }) => {
    github.openIssue(report('Null values throw'));
    github.comment(github.item(NUMBERS.old), { author: 'bystander', body: 'Same here.' });
  },
];
