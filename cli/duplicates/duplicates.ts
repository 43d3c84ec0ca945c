import { InputError, PermanentError } from '../../shared/core/errors.ts';
import { NEEDS_HUMAN } from '../../shared/core/plan.ts';
import { sameThingsIn } from '../../shared/similar/announce.ts';
import { DuplicatesResultSchema, type DuplicatesResult } from '../../shared/similar/find.ts';
import { isSameThing } from '../../shared/similar/matches.ts';
import { noticeText } from '../../shared/similar/messages.ts';
import { describeWrites } from '../effects.ts';
import { MAX_ITEM_FILE_BYTES, readItemFile } from '../item-file.ts';
import { parseItemReference } from '../item-reference.ts';
import { print, printJson } from '../output.ts';
import { readTextFile } from '../read-file.ts';
import { runItemJob } from '../run-job.ts';
import type { Terminal, Flags } from '../terminal.ts';
import { previewFile } from './from-file.ts';
import { parsePullFile } from './pull-file.ts';

type DuplicatesOptions = Flags & { file?: string };

/** Scripts compare stdout with these, so they are printed only after a search that ran to its end. */
const NO_MATCH = { pulls: 'No duplicate PRs found', issues: 'No duplicate issues found' };

async function searchFromFile(terminal: Terminal, words: string[], options: DuplicatesOptions) {
  if (options.apply)
    throw new InputError('--apply needs an item on GitHub, such as owner/name#123, not a file.');
  if (options.file === undefined) {
    const item = await readItemFile(terminal, words[0]!);
    // Taken for an issue, it would be compared with the wrong items and seem to have no duplicate.
    if (item.number === undefined && /^CURRENT_PR_NUMBER:/m.test(`${item.title}\n${item.body}`))
      throw new InputError(`${words[0]} describes a pull request. Pass it with -f.`);
    return previewFile(terminal, item, options.repo);
  }
  const pull = parsePullFile(await readTextFile(terminal, options.file, MAX_ITEM_FILE_BYTES), options.file);
  // They come first: after a description that leaves a code fence open, they would be taken for code.
  const body = `${words.join(' ')}\n\n${pull.body}`.trim();
  return previewFile(terminal, { ...pull, body, isPullRequest: true }, options.repo);
}

function caveats({ kind, engine, compared, isComplete, related }: DuplicatesResult): string[] {
  const noun = kind === 'pulls' ? 'open pull requests' : 'issues';
  const limit =
    kind === 'pulls' ? 'only the same patch or the same closing issue counts' : 'no likeness is confirmed';
  return [
    `Compared with ${compared} earlier ${noun}${isComplete ? '' : ', not all of them in full. Each run with the same data folder reads more'}.`,
    ...(engine === 'evidence' ? [`No model is configured, so ${limit}.`] : []),
    ...related
      .filter((match) => !isSameThing(match))
      .map(({ number, relation, title, reason }) => `  #${number} (${relation}) ${title}: ${reason}`),
  ];
}

export async function runDuplicates(
  terminal: Terminal,
  item: string | undefined,
  more: string[],
  options: DuplicatesOptions,
): Promise<void> {
  const words = item === undefined ? [] : [item, ...more];
  if (options.file === undefined && words.length !== 1) {
    throw new InputError('Name one item (a GitHub URL, owner/name#N or a file), or pass -f with a file.');
  }
  const reference = options.file === undefined ? parseItemReference(words[0]!) : undefined;
  const output = reference
    ? await runItemJob(terminal, 'duplicates', DuplicatesResultSchema, reference, {
        ...options,
        repo: undefined,
      })
    : await searchFromFile(terminal, words, options);
  const { plan, usage, isSkipped } = output;
  // A script would take any other text on stdout for a match.
  if (isSkipped && !options.apply) throw new PermanentError(`Nothing was searched. ${plan.summary}`);
  // Its result is that of an earlier search, not of the one that failed.
  if (plan.state === NEEDS_HUMAN)
    throw new PermanentError(`The last search failed, and --force tries again. ${plan.summary}`);
  const { result } = plan;
  const steps = reference && !isSkipped ? describeWrites(output, options.apply ?? false) : [];
  if (!result) {
    if (options.json) printJson(terminal, { skipped: plan.summary, effects: plan.effects, usage });
    else print(terminal.stderr, plan.summary, ...steps);
    return;
  }

  const { kind, duplicates, related, engine } = result;
  print(terminal.stderr, ...caveats(result));
  if (options.json) return printJson(terminal, { duplicates, related, engine, usage });
  const same = sameThingsIn(result);
  if (same.length === 0) {
    if (reference && plan.effects.length > 0) print(terminal.stderr, ...steps);
    return print(terminal.stdout, NO_MATCH[kind]);
  }
  const isInSteps = reference && plan.effects.some((effect) => effect.type === 'comment');
  print(terminal.stdout, ...(isInSteps ? [plan.summary] : [noticeText(kind, same, undefined)]), ...steps);
}
