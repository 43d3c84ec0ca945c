import { sameName, timestamp, type Comment, type Item, type Json, type Pull } from './model.ts';
import type { Reaction, ReactionContent, Repository, StateReason } from './model.ts';
import { commentJson, issueJson, labelJson, repositoryJson, userJson } from './render.ts';
import { Traces } from './traces.ts';
import { MAINTAINER, type ItemRef } from './world.ts';

export interface NewIssue {
  title: string;
  body?: string | null;
  author?: string;
  /** The author's `author_association` from now on. */
  association?: string;
  labels?: string[];
  assignees?: string[];
  milestone?: string;
  repository?: Repository;
  /** For loading history; by default the next number, and now. */
  number?: number;
  createdAt?: string;
}

/** What people do to issues. The REST routes call the same methods, so the bot's writes leave the same traces. */
export class IssueActions extends Traces {
  openIssue(input: NewIssue): Item {
    return this.announce(this.createItem(input, undefined), input);
  }

  editIssue(ref: ItemRef, edit: { title?: string; body?: string | null; by?: string }): Item {
    const item = this.item(ref);
    const { title = item.title, body = item.body, by = item.author } = edit;
    if (title === item.title && body === item.body) return item;
    const changes: Json = {};
    if (title !== item.title) {
      changes.title = { from: item.title };
      this.record(item, 'renamed', by, { rename: { from: item.title, to: title } });
    }
    if (body !== item.body) {
      changes.body = { from: item.body ?? '' };
      item.lastEdit = { by, at: this.timestamp() };
    }
    Object.assign(item, { title, body, updatedAt: this.timestamp() });
    this.#crossReference(item, body, by);
    return this.emitItem(item, 'edited', by, { changes });
  }

  comment(ref: ItemRef, { author = 'reporter', body }: { author?: string; body: string }): Comment {
    const item = this.item(ref);
    const comment = this.newComment(item, author, body);
    item.comments.push(comment);
    item.timeline.push({ kind: 'comment', comment });
    this.#crossReference(item, body, author);
    return this.#emitComment(comment, 'created', author);
  }

  editComment(comment: Comment, body: string, by = comment.author): Comment {
    const changes = { body: { from: comment.body } };
    Object.assign(comment, { body, updatedAt: this.timestamp() });
    return this.#emitComment(comment, 'edited', by, { changes });
  }

  deleteComment(comment: Comment, by = MAINTAINER): Comment {
    const { item } = comment;
    item.comments = item.comments.filter((other) => other !== comment);
    item.timeline = item.timeline.filter((entry) => entry.kind !== 'comment' || entry.comment !== comment);
    return this.#emitComment(comment, 'deleted', by);
  }

  /** What an @mention leaves in the timeline: two events whose actor is the person mentioned. */
  mention(ref: ItemRef, login: string): Item {
    return this.record(this.record(this.item(ref), 'mentioned', login), 'subscribed', login);
  }

  addLabel(ref: ItemRef, name: string, by = MAINTAINER): Item {
    const item = this.item(ref);
    const label = this.ensureLabel(item.repository, { name });
    if (item.labels.includes(label)) return item;
    item.labels.push(label);
    this.record(item, 'labeled', by, { label: { name: label.name, color: label.color } });
    return this.emitItem(item, 'labeled', by, { label: labelJson(this, item.repository, label) });
  }

  removeLabel(ref: ItemRef, name: string, by = MAINTAINER): Item {
    const item = this.item(ref);
    const label = item.labels.find((one) => sameName(one.name, name));
    if (!label) return item;
    item.labels = item.labels.filter((other) => other !== label);
    this.record(item, 'unlabeled', by, { label: { name: label.name, color: label.color } });
    return this.emitItem(item, 'unlabeled', by, { label: labelJson(this, item.repository, label) });
  }

  assign(ref: ItemRef, login: string, by = MAINTAINER): Item {
    const item = this.item(ref);
    if (item.assignees.includes(login)) return item;
    item.assignees.push(login);
    const details = { assignee: userJson(this, login) };
    return this.emitItem(this.record(item, 'assigned', by, details), 'assigned', by, details);
  }

  unassign(ref: ItemRef, login: string, by = MAINTAINER): Item {
    const item = this.item(ref);
    if (!item.assignees.includes(login)) return item;
    item.assignees = item.assignees.filter((other) => other !== login);
    const details = { assignee: userJson(this, login) };
    return this.emitItem(this.record(item, 'unassigned', by, details), 'unassigned', by, details);
  }

  setMilestone(ref: ItemRef, title: string, by = MAINTAINER): Item {
    const item = Object.assign(this.item(ref), { milestone: title });
    return this.emitItem(this.record(item, 'milestoned', by, { milestone: { title } }), 'milestoned', by);
  }

  /** `commit` is the SHA of the commit whose message closed the item. */
  closeItem(
    ref: ItemRef,
    options: string | { by?: string; reason?: StateReason; duplicateOf?: Item; commit?: string } = {},
  ): Item {
    const item = this.item(ref);
    if (item.state === 'closed') return item;
    const {
      by = MAINTAINER,
      reason,
      duplicateOf,
      commit,
    } = typeof options === 'string' ? { by: options } : options;
    const stateReason = item.pull ? null : (reason ?? (duplicateOf ? 'duplicate' : 'completed'));
    Object.assign(item, {
      state: 'closed',
      stateReason,
      duplicateOf,
      closedBy: by,
      closedAt: this.timestamp(),
    });
    this.record(item, 'closed', by, { state_reason: stateReason, commit_id: commit ?? null });
    if (duplicateOf) this.record(item, 'marked_as_duplicate', by);
    return this.emitItem(item, 'closed', by);
  }

  reopenItem(ref: ItemRef, options: string | { by?: string } = {}): Item {
    const item = this.item(ref);
    if (item.state === 'open') return item;
    const by = typeof options === 'string' ? options : (options.by ?? MAINTAINER);
    const stateReason = item.pull ? null : 'reopened';
    Object.assign(item, { state: 'open', stateReason, duplicateOf: undefined, closedAt: null });
    return this.emitItem(this.record(item, 'reopened', by, { state_reason: stateReason }), 'reopened', by);
  }

  /** A reaction sends no webhook and does not move `updated_at`. */
  react(target: ItemRef | Comment, content: ReactionContent, by = 'reporter'): Reaction {
    const { reactions } = typeof target === 'number' ? this.item(target) : target;
    const existing = reactions.find((one) => one.author === by && one.content === content);
    if (existing) return existing;
    const reaction = { id: this.nextId(), content, author: by, createdAt: this.timestamp() };
    reactions.push(reaction);
    return reaction;
  }

  lock(ref: ItemRef, by = MAINTAINER): Item {
    const item = Object.assign(this.item(ref), { locked: true });
    return this.emitItem(this.record(item, 'locked', by, { lock_reason: null }), 'locked', by);
  }

  /** Returns the issue as it is in its new repository. */
  transfer(ref: ItemRef, repository: Repository, by = MAINTAINER): Item {
    const item = this.item(ref);
    const moved = { ...item, id: this.nextId(), number: ++repository.lastNumber, repository, labels: [] };
    repository.items.set(moved.number, moved);
    for (const comment of moved.comments) comment.item = moved;
    item.transferredTo = this.record(moved, 'transferred', by);
    const changes = { new_issue: issueJson(this, moved), new_repository: repositoryJson(this, repository) };
    this.emitItem(item, 'transferred', by, { changes });
    return moved;
  }

  deleteIssue(ref: ItemRef, by = MAINTAINER): Item {
    return this.emitItem(Object.assign(this.item(ref), { deleted: true }), 'deleted', by);
  }

  /** A new name of the form `owner/name` also transfers the repository. */
  renameRepository(repository: Repository, newName: string): Repository {
    const fullName = newName.includes('/') ? newName : `${repository.owner}/${newName}`;
    const [owner = '', name = ''] = fullName.split('/');
    const action = owner === repository.owner ? 'renamed' : 'transferred';
    const changes = { repository: { name: { from: repository.name } } };
    this.names.set(fullName.toLowerCase(), Object.assign(repository, { owner, name, fullName }));
    this.emit('repository', repository, MAINTAINER, () => ({ action, changes }));
    return repository;
  }

  archive(repository = this.repository): Repository {
    repository.archived = true;
    this.emit('repository', repository, MAINTAINER, () => ({ action: 'archived' }));
    return repository;
  }

  commentsOn(ref: ItemRef): Comment[] {
    return [...this.item(ref).comments];
  }

  labelsOn(ref: ItemRef): string[] {
    return this.item(ref).labels.map((label) => label.name);
  }

  protected createItem<P extends Pull | undefined>(input: NewIssue, pull: P): Item & { pull: P } {
    const { repository = this.repository, author = 'reporter', number = repository.lastNumber + 1 } = input;
    if (repository.items.has(number)) throw new Error(`${repository.fullName}#${number} exists already`);
    if (input.association) this.setAssociation(author, input.association);
    const createdAt = timestamp(input.createdAt ? Date.parse(input.createdAt) : this.now());
    const item: Item & { pull: P } = {
      id: this.nextId(),
      number,
      repository,
      title: input.title,
      body: input.body || null,
      author,
      state: 'open',
      stateReason: null,
      closedBy: null,
      duplicateOf: undefined,
      labels: (input.labels ?? []).map((name) => this.ensureLabel(repository, { name })),
      assignees: [...(input.assignees ?? [])],
      milestone: input.milestone ?? null,
      locked: false,
      deleted: false,
      transferredTo: undefined,
      createdAt,
      updatedAt: createdAt,
      closedAt: null,
      lastEdit: undefined,
      comments: [],
      reactions: [],
      timeline: [],
      pull,
    };
    repository.lastNumber = Math.max(repository.lastNumber, number);
    repository.items.set(number, item);
    return item;
  }

  protected announce<T extends Item>(item: T, input: NewIssue): T {
    const { author: actor, createdAt } = item;
    this.#crossReference(item, input.body, actor);
    this.emitItem(item, 'opened', actor);
    for (const label of item.labels) {
      const details = { label: { name: label.name, color: label.color } };
      item.timeline.push({ kind: 'event', id: this.nextId(), event: 'labeled', actor, createdAt, details });
      this.emitItem(item, 'labeled', actor, { label: labelJson(this, item.repository, label) });
    }
    return item;
  }

  #emitComment(comment: Comment, action: string, sender: string, extra: Json = {}): Comment {
    const { item } = comment;
    item.updatedAt = this.timestamp();
    const fields = () => ({
      action,
      issue: issueJson(this, item),
      comment: commentJson(this, comment),
      ...extra,
    });
    this.emit('issue_comment', item.repository, sender, fields);
    return comment;
  }

  /** Being mentioned does not move the target's `updated_at`. */
  #crossReference(source: Item, text: string | null | undefined, actor: string): void {
    for (const [, number] of text?.matchAll(/(?:#|\/issues\/|\/pull\/)(\d+)\b/g) ?? []) {
      const target = source.repository.items.get(Number(number));
      if (!target || target === source) continue;
      if (target.timeline.some((entry) => entry.kind === 'reference' && entry.source === source)) continue;
      target.timeline.push({ kind: 'reference', source, actor, createdAt: this.timestamp() });
    }
  }
}
