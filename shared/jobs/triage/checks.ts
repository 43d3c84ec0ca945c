/** Holds the model's answers against the commit. A returned sentence goes back to the model. */
import type { Checkout } from '../../code/checkout.ts';
import { checkCitations, tidyPath, type Citation } from '../../code/citations.ts';
import { isTestPath } from '../../code/file-kinds.ts';
import { runGit } from '../../code/git.ts';
import { HISTORY_COMMITS } from '../../code/indexing/history.ts';
import { NOT_APPLICABLE, type Exploration } from './result.ts';
import type { EffortAnswer, ExplorerAnswer, SpecAnswer } from './stages.ts';

/** The regular files of the commit. Symlinks and anything outside the tree are not in it. */
export type FileSet = Pick<ReadonlySet<string>, 'has'>;

export function tidyPaths(paths: string[]): string[] {
  return [...new Set(paths.map(tidyPath))];
}

const isNothing = (text: string) => /^(n\/?a|none|no|null|)\.?$/i.test(text.trim());

export function tidyTestFile(path: string): string {
  return isNothing(path) ? NOT_APPLICABLE : tidyPath(path);
}

function complaint(field: string, paths: string[], fault: string): string | undefined {
  if (paths.length === 0) return undefined;
  return `${field}: ${paths.map((path) => JSON.stringify(path.slice(0, 200))).join(', ')} ${fault}`;
}

function absentFrom(files: FileSet, field: string, paths: string[]): string | undefined {
  return complaint(
    field,
    tidyPaths(paths).filter((path) => !files.has(path)),
    "does not exist at this commit. Give existing files, as paths from the repository's root.",
  );
}

export function checkExploration(answer: ExplorerAnswer, files: FileSet): string | undefined {
  const claimsCause = (answer.outcome ?? 'cause_found') === 'cause_found';
  return claimsCause ? absentFrom(files, 'primary_source_files', answer.primary_source_files) : undefined;
}

/** The full id of a commit behind the checkout's own. */
async function findCommit(checkout: Checkout, shortId: string): Promise<string | undefined> {
  const directory = /^[\da-f]{7,40}$/.test(shortId) && (await checkout.historyDirectory());
  if (!directory) return undefined;
  const args = ['rev-list', `--max-count=${HISTORY_COMMITS}`, checkout.commit, '--'];
  const ids = await runGit(directory, args, { signal: checkout.signal });
  return ids.split('\n').find((id) => id.startsWith(shortId));
}

/** An outcome without its evidence is `not_found`. Nobody is told that their report is wrong on a guess. */
function supportedOutcome(answer: ExplorerAnswer, citations: Citation[]): Exploration['outcome'] {
  const { outcome = 'cause_found', confidence } = answer;
  const isSupported = {
    cause_found: answer.primary_source_files.length > 0,
    needs_info: answer.comment.trim() !== '',
    already_fixed: confidence !== 'low' && citations.length > 0,
    by_design: confidence !== 'low' && citations.length > 0,
    not_found: true,
  };
  return isSupported[outcome] ? outcome : 'not_found';
}

/** A wrong path or quote beside the point is dropped: it is not worth another turn. */
export async function verifyExploration(answer: ExplorerAnswer, checkout: Checkout): Promise<Exploration> {
  const files = await checkout.blobIds();
  const citations = await checkCitations(checkout, answer.citations);
  const outcome = supportedOutcome(answer, citations);
  const primary = outcome === 'cause_found' ? tidyPaths(answer.primary_source_files) : [];
  const testFile = tidyTestFile(answer.test_file);
  const fixedIn = outcome === 'already_fixed' && (await findCommit(checkout, answer.fixed_in.trim()));
  const decision = outcome === 'cause_found' && !isNothing(answer.decision) && answer.decision.trim();
  return {
    outcome,
    // A cause that rests only on quotes that are not in the code is a guess.
    confidence: answer.citations.length > 0 && citations.length === 0 ? 'low' : answer.confidence,
    primary_source_files: primary,
    related_files: tidyPaths([...answer.primary_source_files, ...answer.related_files]).filter(
      (path) => files.has(path) && !primary.includes(path),
    ),
    test_file: files.has(testFile) ? testFile : NOT_APPLICABLE,
    exploration_notes: answer.exploration_notes,
    citations,
    // What the model wrote for an outcome that did not stand would mislead the reporter.
    comment: outcome === (answer.outcome ?? 'cause_found') ? answer.comment.trim() : '',
    ...(fixedIn && { fixed_in: fixedIn }),
    ...(decision && { decision }),
  };
}

function isInsideRepository(path: string): boolean {
  return path.split('/').every((part) => /^[^\\:\p{Cc}]+$/u.test(part) && !/^(\.\.?|\.git|~)$/i.test(part));
}

/** A feature may need new files. They belong in the steps, since `files_to_modify` promises files that exist. */
export function withNewFilesAsSteps(answer: SpecAnswer, files: FileSet): SpecAnswer {
  const { files_to_modify: named, steps } = answer.workable_spec.implementation_plan;
  const added = tidyPaths(named).filter((path) => !files.has(path) && isInsideRepository(path));
  const plan = {
    files_to_modify: tidyPaths(named).filter((path) => !added.includes(path)),
    steps: [...added.map((path) => `Create \`${path}\`.`), ...steps],
  };
  return { ...answer, workable_spec: { ...answer.workable_spec, implementation_plan: plan } };
}

export function checkSpec({ workable_spec: spec }: SpecAnswer, files: FileSet): string | undefined {
  const paths = spec.implementation_plan.files_to_modify;
  const testFile = tidyTestFile(spec.testing_strategy.test_file);
  // An existing file need not look like a test: some languages keep tests beside the code they test.
  const isUsable =
    testFile === NOT_APPLICABLE ||
    files.has(testFile) ||
    (isInsideRepository(testFile) && isTestPath(testFile));
  const faults = [
    absentFrom(files, 'files_to_modify', paths),
    complaint('files_to_modify', tidyPaths(paths).filter(isTestPath), 'is a test. Name it in test_file.'),
    complaint(
      'test_file',
      isUsable ? [] : [testFile],
      'is neither an existing file nor a new test inside the repository. Give one, or "N/A".',
    ),
  ];
  return faults.filter(Boolean).join('\n') || undefined;
}

/** Finding an elusive fault takes more than a day, however small the fix turns out to be. */
export function enforceEffort(answer: EffortAnswer): EffortAnswer {
  if (!answer.hard_to_reproduce || answer.effort_estimate !== 'SMALL') return answer;
  return {
    ...answer,
    effort_estimate: 'MEDIUM',
    effort_reasoning: `${answer.effort_reasoning} Raised to MEDIUM: the fault comes and goes.`,
  };
}
