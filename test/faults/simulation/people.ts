/** What reporters, bystanders and maintainers do, at any moment of a run. */
import type { FakeGitHub, Item } from '../../support/github/index.ts';
import { BUG_REPORT } from '../../support/triage-answers.ts';
import type { Random } from './random.ts';
import type { Talk } from './talk.ts';

export const VERDICTS = ['OK', 'NEEDS_INFO', 'SPAM', 'FEATURE'] as const;
export const PULL_FILE = 'tools/report.rb';

const OUR_LABELS = [
  'needs-info',
  'auto-close',
  'effort/small',
  'ready-for-code',
  'enhancement',
  'stale',
  'needs-human',
];
export const PULL_VERSIONS = [
  'def report(rows)\n  rows.first.total\nend\n',
  'def report(rows)\n  rows.first.total / rows.size\nend\n',
  'def report(rows)\n<<<<<<< HEAD\n  rows.sum\n=======\n  rows.total\n>>>>>>> main\nend\n',
];

export class People {
  readonly items: Item[] = [];
  #revision = 0;
  readonly #github: FakeGitHub;
  readonly #random: Random;
  readonly #talk: Talk;

  constructor(github: FakeGitHub, random: Random, talk: Talk) {
    this.#talk = talk;
    this.#github = github;
    this.#random = random;
  }

  /** Words that tell the scripted model its verdict, and which version of the report it is judging. */
  #words(): string {
    return `${BUG_REPORT.body} verdict-${this.#random.pick(VERDICTS)} revision-${++this.#revision}-`;
  }

  #head() {
    const content = this.#random.pick(PULL_VERSIONS);
    const added = content
      .trimEnd()
      .split('\n')
      .map((line) => `+${line}`);
    const patch = [`@@ -0,0 +1,${added.length} @@`, ...added].join('\n');
    return { changes: { [PULL_FILE]: content }, files: [{ filename: PULL_FILE, status: 'added', patch }] };
  }

  open(): string {
    const item = this.#random.chance(0.75)
      ? this.#github.openIssue({ title: BUG_REPORT.title, body: this.#words() })
      : this.#github.openPullRequest({ title: 'Add a report', ...this.#head(), author: 'reporter' });
    this.items.push(item);
    return `open #${item.number} ${item.body ?? ''}`;
  }

  /** Left out, the action is drawn at random. */
  act(only?: 'ask'): string {
    const github = this.#github;
    const random = this.#random;
    const item = random.pick(this.items);
    const label = random.pick(
      random.chance(0.7) && item.labels.length > 0 ? github.labelsOn(item) : OUR_LABELS,
    );
    const isPull = 'pull' in item && Boolean(item.pull);
    const actions: Record<string, () => unknown> = {
      change: () => {
        if (!isPull) github.editIssue(item, { body: this.#words() });
        else if (item.state === 'open') github.push(item, this.#head());
      },
      reply: () => github.comment(item, { body: this.#words() }),
      remark: () => github.comment(item, { author: 'bystander', body: 'The same happens here.' }),
      answer: () =>
        isPull
          ? github.review(item, { state: 'CHANGES_REQUESTED' })
          : github.comment(item, { author: 'maintainer', body: 'Looking.' }),
      command: () =>
        github.comment(item, {
          author: 'maintainer',
          body: `/repokeeper ${random.pick(['triage', 'review', 'duplicates', 'explain'])}`,
        }),
      ask: () =>
        this.#talk.ask(
          item,
          random.pick(['reporter', 'maintainer']),
          random.pick(['Why?', 'That is wrong.']),
        ),
      relabel: () =>
        github.labelsOn(item).includes(label)
          ? github.removeLabel(item, label)
          : github.addLabel(item, label),
      'close or reopen': () => (item.state === 'open' ? github.closeItem(item) : github.reopenItem(item)),
    };
    const name =
      only ?? random.pick(['change', 'change', 'reply', 'relabel', 'ask', ...Object.keys(actions)]);
    actions[name]?.();
    return `${name} #${item.number} (${item.state}; ${github.labelsOn(item).join(', ')})`;
  }
}
