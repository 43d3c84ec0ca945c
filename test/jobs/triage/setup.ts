import { vi } from 'vitest';
import { itemId, ITEMS } from '../../../shared/core/item-record.ts';
import { startApp, type AppOptions } from '../../support/app.ts';
import type { Item } from '../../support/github/index.ts';
import type { NewIssue } from '../../support/github/issue-actions.ts';
import { scriptedModel, type Script } from '../../support/model/index.ts';
import { BUG_REPORT, TRIAGE_FILES, triageAnswers } from '../../support/triage-answers.ts';

/** Makes each answer wait until all of these stages have been asked, which they can be only side by side. */
export function sideBySide(answers: Record<string, object>): Script {
  const asked = new Set<string>();
  const waitFor = (skill: string, answer: object) => async () => {
    asked.add(skill);
    await vi.waitUntil(() => asked.size === Object.keys(answers).length, { interval: 1, timeout: 10_000 });
    return answer;
  };
  return Object.fromEntries(
    Object.entries(answers).map(([skill, answer]) => [skill, waitFor(skill, answer)]),
  );
}

/** The app with triage alone, and a model that accepts the report wherever the script does not say otherwise. */
export async function startTriage(script: Script = {}, options: AppOptions = {}) {
  const model = scriptedModel({ ...triageAnswers(), ...script }, options.env);
  const app = await startApp({
    model,
    only: ['triage'],
    ...options,
    files: { ...TRIAGE_FILES, ...options.files },
  });
  const { github, settle } = app;
  return {
    ...app,
    model,
    async open(issue: Partial<NewIssue> = {}) {
      const item = github.openIssue({ ...BUG_REPORT, ...issue });
      await settle();
      return item;
    },
    async say(item: Item, body: string, author = 'reporter') {
      github.comment(item, { author, body });
      await settle();
    },
    async edit(item: Item, body: string) {
      github.editIssue(item, { body });
      await settle();
    },
    /** As in a workflow, where each run starts with an empty store. */
    forget: (item: Item) => app.store.delete(ITEMS.name, itemId(item.repository.id, item.number)),
    answer: (changes: Script) => Object.assign(model.script, changes),
    ourComments: (item: Item) =>
      github
        .commentsOn(item)
        .filter(({ author }) => author === github.botLogin)
        .map(({ body }) => body),
    labels: (item: Item) => github.labelsOn(item).sort(),
    handOffs: async () =>
      (await app.runs())
        .flatMap(({ plan }) => plan?.effects ?? [])
        .filter((effect) => effect.type === 'dispatch' && effect.channel === 'event').length,
    state: async (item: Item) => (await app.record(item))?.jobs.triage?.state,
  };
}
