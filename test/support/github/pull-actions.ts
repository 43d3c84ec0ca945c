import { changedFiles, countChanges, filesOf, followLine, locateAnchor, type Anchor } from './diffs.ts';
import { objectId } from './git-objects.ts';
import type { Changes } from './history.ts';
import { validationFailed } from './http.ts';
import { IssueActions, type NewIssue } from './issue-actions.ts';
import { reviewCommentsOf, type Annotation, type ChangedFile, type CheckRun, type Item } from './model.ts';
import type { Json, Pull, PullRequest, Repository, Review, ReviewComment, ReviewState } from './model.ts';
import { pullJson, reviewCommentJson, reviewJson } from './render-pulls.ts';
import { userJson } from './render.ts';
import { MAINTAINER, type ItemRef } from './world.ts';

/** Where a pull request's head comes from. With none of these, it is an empty commit. */
export interface Head {
  /** A revision of the repository; with `changes` or `files`, just the branch's name. */
  head?: string;
  /** File contents to commit. Patches then come from git, and the commit can be fetched. */
  changes?: Changes;
  /** The whole diff as GitHub would list it. Git is never started. */
  files?: (Partial<ChangedFile> & { filename: string })[];
  message?: string;
}

export interface NewPullRequest extends Partial<NewIssue>, Head {
  /** A branch, or any revision to stand for the default branch. */
  base?: string;
  /** True for the author's fork, or the login of its owner. */
  fork?: boolean | string;
  /** The head branch's name, when it differs from `head`. */
  headRef?: string;
  draft?: boolean;
}

export interface NewReview {
  author?: string;
  state?: Exclude<ReviewState, 'DISMISSED'>;
  body?: string;
  commitId?: string;
  comments?: (Anchor & { body: string })[];
}

const CLOSING_WORDS = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)/gi;

/** What people do to pull requests. */
export class PullActions extends IssueActions {
  openPullRequest(input: NewPullRequest = {}): PullRequest {
    const { repository = this.repository, author = 'contributor', base = repository.defaultBranch } = input;
    const baseSha = this.#resolve(repository, base);
    const branch = (revision?: string) =>
      revision && !/^[0-9a-f]{40}$|[~^]|^HEAD$/.test(revision) ? revision : '';
    const pull: Pull = {
      headSha: baseSha,
      headRef: input.headRef ?? (branch(input.head) || `change-${repository.lastNumber + 1}`),
      baseSha,
      baseRef: branch(base) || repository.defaultBranch,
      forkOwner: input.fork === true ? author : input.fork || undefined,
      draft: input.draft ?? false,
      mergedAt: null,
      mergeCommitSha: null,
      requestedReviewers: [],
      diffs: new Map(),
      reviews: [],
    };
    const issue = { ...input, title: input.title ?? 'Change something', author, repository };
    const item = this.createItem(issue, pull);
    const isNewBranch = input.head !== undefined && !repository.history.resolve(input.head);
    const head = isNewBranch && !repository.history.source ? undefined : input.head;
    this.#moveHead(item, { ...input, head }, baseSha, author, Date.parse(item.createdAt));
    return this.announce(item, issue);
  }

  /** `force` rewrites the branch from its base. A `head` that lacks the old head is a force-push too. */
  push(ref: ItemRef, options: string | (Head & { by?: string; force?: boolean }) = {}): PullRequest {
    const item = this.pullRequest(ref);
    const input = typeof options === 'string' ? { head: options } : options;
    const { pull } = item;
    const { history } = item.repository;
    const { by = item.author } = input;
    const before = pull.headSha;
    const movedBase = history.resolve(pull.baseRef) ?? pull.baseSha;
    const parent = input.force ? movedBase : before;
    this.#moveHead(item, input, parent, by, this.now(), movedBase);
    if (input.force || history.mergeBase(before, pull.headSha) !== before) {
      this.record(item, 'head_ref_force_pushed', by, { commit_id: pull.headSha });
    }
    if (!input.files) this.#moveComments(item, before);
    item.updatedAt = this.timestamp();
    return this.emitItem(item, 'synchronize', by, { before, after: pull.headSha });
  }

  changeBase(ref: ItemRef, branch: string, by = MAINTAINER): PullRequest {
    const item = this.pullRequest(ref);
    const changes = { base: { ref: { from: item.pull.baseRef }, sha: { from: item.pull.baseSha } } };
    Object.assign(item.pull, { baseRef: branch, baseSha: this.#resolve(item.repository, branch) });
    item.pull.diffs.clear();
    return this.emitItem(this.record(item, 'base_ref_changed', by), 'edited', by, { changes });
  }

  /** Gives the commit that the queue made, on a branch of its own. */
  addToMergeQueue(ref: ItemRef): string {
    const { repository, number, pull } = this.pullRequest(ref);
    const author = 'github-merge-queue[bot]';
    const made = { parents: [pull.headSha], changes: {}, author, atMs: this.now() };
    const { sha } = repository.history.commit({ ...made, message: `Merge group ${this.nextId()}` });
    const head_ref = `refs/heads/gh-readonly-queue/${pull.baseRef}/pr-${number}-${pull.baseSha}`;
    repository.history.setRef(head_ref, sha);
    const merge_group = { head_sha: sha, head_ref };
    this.emit('merge_group', repository, author, () => ({ action: 'checks_requested', merge_group }));
    return sha;
  }

  markReady(ref: ItemRef, by = this.item(ref).author): PullRequest {
    const item = this.pullRequest(ref);
    item.pull.draft = false;
    return this.emitItem(this.record(item, 'ready_for_review', by), 'ready_for_review', by);
  }

  convertToDraft(ref: ItemRef, by = this.item(ref).author): PullRequest {
    const item = this.pullRequest(ref);
    item.pull.draft = true;
    return this.emitItem(this.record(item, 'convert_to_draft', by), 'converted_to_draft', by);
  }

  requestReview(ref: ItemRef, reviewer = MAINTAINER, by = this.item(ref).author): PullRequest {
    const item = this.pullRequest(ref);
    item.pull.requestedReviewers = [...new Set([...item.pull.requestedReviewers, reviewer])];
    const details = { requested_reviewer: userJson(this, reviewer) };
    this.record(item, 'review_requested', by, { ...details, review_requester: userJson(this, by) });
    return this.emitItem(item, 'review_requested', by, details);
  }

  /** One bad anchor refuses the whole review, and the error does not say which. */
  review(ref: ItemRef, input: NewReview = {}): Review {
    const item = this.pullRequest(ref);
    const placed = (input.comments ?? []).map((comment) => {
      const found = locateAnchor(filesOf(item, input.commitId), comment);
      if ('error' in found) throw validationFailed(found.error);
      return { ...comment, ...found };
    });
    const review = this.#addReview(item, input);
    review.comments = placed.map(({ body, side = 'RIGHT', startLine, startSide, path, line, diffHunk }) => ({
      ...this.newComment(item, review.author, body),
      review,
      path,
      line,
      side,
      startLine,
      startSide,
      diffHunk,
      commitId: review.commitId,
      currentLine: line,
      inReplyTo: undefined,
      resolvedBy: undefined,
    }));
    if (review.state === 'PENDING') return review;
    item.timeline.push({ kind: 'review', review });
    item.pull.requestedReviewers = item.pull.requestedReviewers.filter((login) => login !== review.author);
    return this.#emitSubmitted(review);
  }

  /** GitHub wraps a reply in an empty review, which the reviews list shows and the timeline does not. */
  replyToThread(comment: ReviewComment, input: { author?: string; body: string }): ReviewComment {
    const first = comment.inReplyTo ?? comment;
    const { item } = first.review;
    const review = this.#addReview(item, { author: input.author ?? item.author });
    const fresh = this.newComment(item, review.author, input.body);
    const reply = { ...first, ...fresh, review, inReplyTo: first, resolvedBy: undefined };
    review.comments.push(reply);
    this.#emitSubmitted(review);
    return reply;
  }

  resolveThread(comment: ReviewComment, by = MAINTAINER): ReviewComment {
    const first = Object.assign(comment.inReplyTo ?? comment, { resolvedBy: by });
    const thread = { node_id: `PRRT_${first.id}`, comments: [reviewCommentJson(this, first)] };
    this.#emitPull('pull_request_review_thread', first.review.item, by, { action: 'resolved', thread });
    return first;
  }

  editReviewComment(comment: ReviewComment, body: string, by = comment.author): ReviewComment {
    const changes = { body: { from: comment.body } };
    Object.assign(comment, { body, updatedAt: this.timestamp() });
    const fields = { action: 'edited', changes, comment: reviewCommentJson(this, comment) };
    this.#emitPull('pull_request_review_comment', comment.review.item, by, fields);
    return comment;
  }

  editReview(review: Review, body: string, by = review.author): Review {
    const changes = { body: { from: review.body } };
    return this.#emitReview(Object.assign(review, { body }), 'edited', by, { changes });
  }

  dismissReview(review: Review, message: string, by = MAINTAINER): Review {
    const dismissed_review = {
      state: review.state.toLowerCase(),
      review_id: review.id,
      dismissal_message: message,
    };
    review.state = 'DISMISSED';
    this.record(review.item, 'review_dismissed', by, { dismissed_review });
    return this.#emitReview(review, 'dismissed', by);
  }

  /** Closes the issues that the description says it fixes. The base branch does not move. */
  merge(ref: ItemRef, by = MAINTAINER): PullRequest {
    const item = this.pullRequest(ref);
    Object.assign(item.pull, { mergedAt: this.timestamp(), mergeCommitSha: item.pull.headSha });
    this.closeItem(this.record(item, 'merged', by, { commit_id: item.pull.headSha }), by);
    for (const issue of this.issuesClosedBy(item)) this.closeItem(issue, by);
    return item;
  }

  issuesClosedBy({ body, repository }: Item): Item[] {
    const numbers = new Set([...(body ?? '').matchAll(CLOSING_WORDS)].map(([, number]) => Number(number)));
    return [...numbers].flatMap((number) => repository.items.get(number) ?? []).filter((item) => !item.pull);
  }

  addCheckRun(
    ref: ItemRef,
    input: { name: string; conclusion?: string | null; annotations?: Annotation[] },
  ): CheckRun {
    const { repository, pull } = this.pullRequest(ref);
    const { name, conclusion = 'failure', annotations = [] } = input;
    const run = {
      id: this.nextId(),
      name,
      conclusion,
      annotations,
      headSha: pull.headSha,
      startedAt: this.timestamp(),
    };
    repository.checkRuns.push(run);
    return run;
  }

  reviewsOn(ref: ItemRef): Review[] {
    return [...this.pullRequest(ref).pull.reviews];
  }

  reviewCommentsOn(ref: ItemRef): ReviewComment[] {
    return reviewCommentsOf(this.item(ref));
  }

  #resolve({ history, fullName }: Repository, revision: string): string {
    const sha = history.resolve(revision);
    if (!sha) throw new Error(`${fullName} has no revision ${revision}`);
    return sha;
  }

  #moveHead(
    item: PullRequest,
    input: Head,
    parent: string,
    author: string,
    atMs: number,
    base = parent,
  ): void {
    const { pull, repository } = item;
    const { history } = repository;
    const { head, changes = {}, message = `Change ${this.nextId()}` } = input;
    pull.headSha =
      head && !input.changes && !input.files
        ? this.#resolve(repository, head)
        : history.commit({ parents: [parent], changes, message, author, atMs }).sha;
    // A base that has since taken the head in would leave nothing to show.
    if (base !== pull.baseSha && history.between(base, pull.headSha).length > 0) pull.baseSha = base;
    history.setRef(`refs/pull/${item.number}/head`, pull.headSha);
    if (input.files || (!head && !input.changes && !pull.diffs.size && parent === pull.baseSha)) {
      const files = (input.files ?? []).map((file) => ({
        status: 'modified',
        sha: objectId('blob', Buffer.from(file.filename + (file.patch ?? ''))),
        ...countChanges(file.patch ?? ''),
        ...file,
      }));
      pull.diffs.set(pull.headSha, files);
    } else if (!head && !input.changes) {
      pull.diffs.set(pull.headSha, parent === pull.baseSha ? [] : filesOf(item, parent));
    }
    const commits = new Map(
      history.between(pull.baseSha, pull.headSha).map((commit) => [commit.sha, commit]),
    );
    item.timeline = item.timeline.filter(
      (entry) => entry.kind !== 'commit' || commits.delete(entry.commit.sha),
    );
    for (const commit of commits.values()) item.timeline.push({ kind: 'commit', commit });
  }

  #moveComments(item: PullRequest, before: string): void {
    const comments = reviewCommentsOf(item).filter(({ side }) => side === 'RIGHT');
    const files = comments.length > 0 ? changedFiles(item.repository.history, before, item.pull.headSha) : [];
    for (const comment of comments) {
      const file = files.find((one) => (one.previous_filename ?? one.filename) === comment.path);
      if (!file || comment.currentLine === null) continue;
      comment.currentLine =
        file.status === 'modified' ? followLine(file.patch ?? '', comment.currentLine) : null;
    }
  }

  #addReview(item: PullRequest, input: NewReview): Review {
    const { author = MAINTAINER, state = 'COMMENTED', body = '', commitId = item.pull.headSha } = input;
    const { id, createdAt: submittedAt, listedAtMs } = this.newComment(item, author, body);
    const review = { id, item, author, body, state, commitId, submittedAt, listedAtMs, comments: [] };
    item.pull.reviews.push(review);
    return review;
  }

  #emitSubmitted(review: Review): Review {
    this.#emitReview(review, 'submitted', review.author);
    for (const comment of review.comments) {
      const fields = { action: 'created', comment: reviewCommentJson(this, comment) };
      this.#emitPull('pull_request_review_comment', review.item, review.author, fields);
    }
    return review;
  }

  #emitReview(review: Review, action: string, by: string, extra: Json = {}): Review {
    review.item.updatedAt = this.timestamp();
    const json = { ...reviewJson(this, review), state: review.state.toLowerCase() };
    this.#emitPull('pull_request_review', review.item, by, { action, review: json, ...extra });
    return review;
  }

  #emitPull(name: string, item: PullRequest, sender: string, fields: Json): void {
    this.emit(name, item.repository, sender, () => ({ ...fields, pull_request: pullJson(this, item) }));
  }
}
