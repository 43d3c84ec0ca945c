/** Questions put to us, two bots that answer whatever we say, and what must hold of our answers. */
import { DAY_MS } from '../../../shared/core/time.ts';
import type { FakeGitHub, Item } from '../../support/github/index.ts';
import type { Comment, ReviewComment } from '../../support/github/model.ts';
import type { Violation } from './invariants.ts';

/** The second uses a person's account, so only the limit on rounds can stop it. */
const BOTS = ['parrot[bot]', 'parrot'] as const;
const LOOP_LENGTH = 10;
/** The manual promises no answer to anything older. */
const ANSWERED_WITHIN_MS = 3 * DAY_MS;

type Said = Comment | ReviewComment;
const threadOf = (comment: Said) => ('inReplyTo' in comment ? (comment.inReplyTo ?? comment) : undefined);

export class Talk {
  /** What `violations` had to judge. */
  readonly counts = { 'questions owed an answer': 0, 'answers to a bot': 0, withdrawals: 0 };
  readonly #questions: { item: Item; comment: Said; atMs: number }[] = [];
  readonly #echoed = new Set<Said>();
  readonly #github: FakeGitHub;
  readonly #now: () => number;
  readonly #hasBots: boolean;

  constructor(github: FakeGitHub, now: () => number, hasBots: boolean) {
    this.#github = github;
    this.#now = now;
    this.#hasBots = hasBots;
    for (const bot of BOTS) github.setRole(github.repository, bot, 'triage');
  }

  #inThreads(item: Item): ReviewComment[] {
    return 'pull' in item && item.pull ? this.#github.reviewCommentsOn(item) : [];
  }

  #ours(item: Item): Said[] {
    const all = [...this.#github.commentsOn(item), ...this.#inThreads(item)];
    return all.filter(({ author }) => author === this.#github.botLogin);
  }

  #say(item: Item, thread: ReviewComment | undefined, author: string, words: string): Said {
    const github = this.#github;
    const body = `@${github.botLogin.replace('[bot]', '')} ${words}`;
    return thread ? github.replyToThread(thread, { author, body }) : github.comment(item, { author, body });
  }

  /** In the thread of a finding, if there is one. */
  ask(item: Item, author: string, words: string): void {
    const comment = this.#say(item, this.#inThreads(item)[0], author, words);
    this.#questions.push({ item, comment, atMs: this.#now() });
  }

  /** Both bots reply to each new answer of ours. */
  echo(items: Item[]): void {
    for (const item of this.#hasBots ? items : []) {
      for (const ours of this.#ours(item)) {
        if (this.#echoed.has(ours) || !/answer\/|stop here/.test(ours.body) || this.#echoed.size > 100)
          continue;
        this.#echoed.add(ours);
        for (const bot of BOTS) this.#say(item, threadOf(ours), bot, 'Why?');
      }
    }
  }

  *violations(items: Item[]): Generator<Violation> {
    const answersTo = (item: Item, { id }: Said) =>
      this.#ours(item).filter(({ body }) => body.includes(`answer/${id} `));
    for (const { item, comment, atMs } of this.#questions) {
      const { length } = answersTo(item, comment);
      const earlier = this.#questions.filter((one) => one.item === item && one.comment.id < comment.id);
      // Two things are said only once: that a finding is withdrawn, and that an issue waits for a maintainer.
      const wasSaid =
        (comment.body.endsWith('That is wrong.') &&
          threadOf(comment)?.body.startsWith('**Withdrawn.**') &&
          earlier.some((one) => threadOf(one.comment) === threadOf(comment))) ||
        this.#ours(item).some(({ body }) => body.includes('so I do not answer here'));
      const isOwed = this.#now() - atMs < ANSWERED_WITHIN_MS && earlier.length < 5 && !wasSaid;
      if (isOwed) this.counts['questions owed an answer']++;
      if (length > 1 || (length === 0 && isOwed))
        yield { rule: 'one answer', detail: `#${item.number}: comment ${comment.id} has ${length} answers` };
    }
    for (const item of items) {
      const [toApp = 0, toAccount = 0] = BOTS.map((bot) => {
        const said = [...this.#github.commentsOn(item), ...this.#inThreads(item)].filter(
          ({ author }) => author === bot,
        );
        return said.flatMap((comment) => answersTo(item, comment)).length;
      });
      this.counts['answers to a bot'] += toAccount;
      const started = this.#questions.filter((one) => one.item === item).length;
      if (toApp > 0 || toAccount > LOOP_LENGTH * started)
        yield { rule: 'no loop', detail: `#${item.number}: ${toApp} and ${toAccount} answers to the bots` };
      for (const reply of this.#ours(item).filter(({ body }) => /^Withdrawn|have withdrawn/m.test(body))) {
        this.counts.withdrawals++;
        if (!threadOf(reply)?.body.startsWith('**Withdrawn.**'))
          yield {
            rule: 'withdrawn',
            detail: `#${item.number}: the finding of reply ${reply.id} has no note`,
          };
      }
    }
  }
}
