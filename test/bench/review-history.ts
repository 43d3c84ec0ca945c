/**
 * Reviews a repository's merged commits with no model, and checks each anchor against git itself.
 * Usage: tsx test/bench/review-history.ts <repository> [commits] [revision]
 */
import { execFileSync } from 'node:child_process';
import { requestForRange } from '../../shared/jobs/review/range.ts';
import { checkoutAt, openCheckout } from '../../shared/code/checkout.ts';
import { DEFAULT_CONFIG } from '../../shared/config/schema.ts';
import { messageOf } from '../../shared/core/errors.ts';
import { silentLog } from '../../shared/core/ports.ts';
import type { Tools } from '../../shared/job.ts';
import { viewFile } from '../../shared/jobs/review/advice/file-view.ts';
import { createRedactor } from '../../shared/jobs/review/redactor.ts';
import { reasonToSkip } from '../../shared/jobs/review/advice/parts.ts';
import type { ChangedFile } from '../../shared/jobs/review/change-set.ts';
import { reviewChange } from '../../shared/jobs/review/review.ts';

const [directory, count = '1000', revision] = process.argv.slice(2);
if (!directory) throw new Error('Usage: tsx test/bench/review-history.ts <repository> [commits] [revision]');
const { gitDirectory, commit: tip } = await openCheckout({ directory, revision });

function git(args: string[], input?: string): Buffer {
  return execFileSync('git', ['--git-dir', gitDirectory, ...args], { input, maxBuffer: 2 ** 30 });
}

/** Read apart from the product's own readers, so that one fault cannot hide in both. */
function readBlobs(names: string[]): string[][] {
  const output = git(['cat-file', '--batch'], names.map((name) => `${name}\n`).join(''));
  let position = 0;
  return names.map(() => {
    const start = output.indexOf('\n', position) + 1;
    const size = Number(/ blob (\d+)\n$/.exec(output.toString('utf8', position, start))?.[1] ?? -1);
    position = start + size + 1;
    return output
      .toString('utf8', start, start + Math.max(size, 0))
      .replace(/^\uFEFF/, '')
      .split(/\r?\n/);
  });
}

const totals = {
  commits: 0,
  crashes: 0,
  blocked: 0,
  withComments: 0,
  anchors: 0,
  shownLines: 0,
  wrongAnchors: 0,
  checkerFailures: 0,
};
const commitsByRule: Record<string, number> = {};

function check(isRight: boolean, where: string): void {
  if (isRight) return;
  totals.wrongAnchors++;
  console.log(`wrong anchor ${where}`);
}

/** Every line that a comment could be put on, and every number that the model would be shown. */
async function checkAnchors(all: ChangedFile[], base: string, head: string): Promise<void> {
  // A submodule's one line is in no blob.
  const files = all.filter(
    ({ hunks }) => hunks.length > 0 && !hunks[0]?.lines[0]?.text.startsWith('Subproject commit'),
  );
  const before = readBlobs(files.map((file) => `${base}:${file.previousPath ?? file.path}`));
  const after = readBlobs(files.map((file) => `${head}:${file.path}`));
  for (const [index, file] of files.entries()) {
    for (const { kind, text, oldLine, newLine } of file.hunks.flatMap(({ lines }) => lines)) {
      totals.anchors++;
      const actual = kind === 'removed' ? before[index]?.[oldLine - 1] : after[index]?.[newLine - 1];
      check(actual === text, `${head} ${file.path} -${oldLine} +${newLine}`);
    }
    if (reasonToSkip(file)) continue;
    const view = await viewFile(file, 'wide', createRedactor([]));
    for (const [, line, text = ''] of view.text
      .split('\n')
      .map((row) => /^(\d+)[+:] ?([^]*)/.exec(row) ?? [])) {
      if (line === undefined) continue;
      totals.shownLines++;
      const [start = ''] = text.split(/\[masked\]|…$/);
      check(
        after[index]?.[Number(line) - 1]?.startsWith(start) === true,
        `${head} ${file.path} shown ${line}`,
      );
    }
  }
}

const tools: Tools = {
  config: DEFAULT_CONFIG,
  nowMs: Date.now(),
  signal: new AbortController().signal,
  log: silentLog,
  model: undefined,
  checkout: async (commit = tip) => checkoutAt({ gitDirectory, commit }),
  stage: (_name, compute) => compute(),
};

const history = git(['rev-list', '--first-parent', '--parents', `-${count}`, tip])
  .toString()
  .trim()
  .split('\n');
for (const [head = '', base] of history.map((line) => line.split(' '))) {
  if (!base) continue;
  totals.commits++;
  try {
    const request = await requestForRange(tools, { base, head, isMergeBase: true });
    const review = await reviewChange(request, tools);
    await checkAnchors(request.change.files, base, head);
    const findings = review.fresh.map(({ finding }) => finding);
    totals.checkerFailures += review.checkers.failed.length;
    if (findings.length > 0) totals.withComments++;
    if (findings.some(({ blocks }) => blocks)) totals.blocked++;
    for (const rule of new Set(findings.map((finding) => finding.rule.split('/')[0] ?? ''))) {
      commitsByRule[rule] = (commitsByRule[rule] ?? 0) + 1;
    }
    for (const { blocks, rule, file, line, message } of findings) {
      console.log(
        `${blocks ? 'BLOCK' : 'note'} ${head.slice(0, 10)} ${rule} ${file}:${line ?? ''} ${blocks ? message : ''}`,
      );
    }
  } catch (error) {
    totals.crashes++;
    console.log(`crash ${head} ${messageOf(error)}`);
  }
}
console.log(JSON.stringify({ tip, ...totals, commitsByRule }, null, 2));
process.exitCode = totals.crashes + totals.wrongAnchors > 0 ? 1 : 0;
