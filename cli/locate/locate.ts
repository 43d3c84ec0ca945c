import { isCommitId } from '../../shared/code/checkout.ts';
import { locate, type LocatedFile } from '../../shared/code/locate.ts';
import { InputError } from '../../shared/core/errors.ts';
import { JOB_ABORT_SECONDS } from '../../shared/core/limits.ts';
import { SECOND_MS } from '../../shared/core/time.ts';
import { withRepository } from '../installation.ts';
import { readItemFile } from '../item-file.ts';
import { parseItemReference } from '../item-reference.ts';
import { openLocalCheckout } from '../local-checkout.ts';
import { print, printJson } from '../output.ts';
import type { Terminal, Flags } from '../terminal.ts';

type LocateOptions = Flags & { top: number };

const SHOWN_REASONS = 3;

function describe({ path, score, reasons, symbols }: LocatedFile, place: number): string[] {
  return [
    `${String(place + 1).padStart(2)}. ${path}  (${score.toFixed(1)})`,
    `    ${reasons.slice(0, SHOWN_REASONS).join('; ')}`,
    ...(symbols.length > 0
      ? [`    see ${symbols.map(({ name, line }) => `${name}:${line}`).join(', ')}`]
      : []),
  ];
}

async function openIssue(terminal: Terminal, argument: string, options: Flags) {
  const reference = parseItemReference(argument);
  if (!reference)
    return {
      issue: await readItemFile(terminal, argument),
      checkout: await openLocalCheckout(terminal, options),
    };
  if (options.repo === undefined && options.rev !== undefined && !isCommitId(options.rev))
    throw new InputError('Without --repo, --rev must be a full commit id.');
  const { readItem } = await import('../../shared/github/conversation.ts');
  return withRepository(terminal, reference.repository, {}, async ({ services, github, installationId }) => {
    const issue = await readItem(github, reference.number);
    if (options.repo !== undefined) return { issue, checkout: await openLocalCheckout(terminal, options) };
    // An issue on GitHub is about its own repository, whatever folder the command runs in.
    const signal = AbortSignal.timeout(JOB_ABORT_SECONDS * SECOND_MS);
    return {
      issue,
      checkout: await services.checkout({ installationId, repository: github, commit: options.rev, signal }),
    };
  });
}

export async function runLocate(terminal: Terminal, argument: string, options: LocateOptions): Promise<void> {
  const { issue, checkout } = await openIssue(terminal, argument, options);
  const located = await locate(checkout, issue, { top: options.top });
  if (options.json) return printJson(terminal, located);
  const commit = located.commit.slice(0, 12);
  const heading =
    located.files.length > 0 ? `Likely files at ${commit}:` : `No file at ${commit} matches the issue.`;
  print(terminal.stdout, heading, ...located.files.flatMap(describe));
}
