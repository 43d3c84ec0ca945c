/** What a coding agent needs beside the spec. Code finds all of it but the reproduction. */
import type { Checkout } from '../../code/checkout.ts';
import { readConventions } from '../../code/conventions.ts';
import { findTestCommand } from '../../code/test-command.ts';
import { permalink } from '../../github/permalinks.ts';
import { NOT_APPLICABLE, type Exploration, type Handoff, type WorkableSpec } from './result.ts';

const CONTRIBUTING = /^(\.github\/|docs\/)?contributing(\.\w+)?$/i;

export async function gatherHandoff(
  { implementation_plan: plan, testing_strategy: testing }: WorkableSpec,
  { citations, related_files: related, reproduction }: Exploration & Pick<Handoff, 'reproduction'>,
  checkout: Checkout,
  repositoryUrl: string | undefined,
): Promise<Handoff> {
  const hasTest = testing.test_file !== NOT_APPLICABLE;
  const changed = [...plan.files_to_modify, ...(hasTest ? [testing.test_file] : [])];
  const conventions = (await readConventions(checkout, changed))
    .filter((convention) => changed.some((path) => convention.appliesTo(path)))
    .map(({ path }) => path);
  const guides = [...(await checkout.blobIds()).keys()].filter((path) => CONTRIBUTING.test(path));
  return {
    reproduction,
    locations: citations.map((place) => ({
      ...place,
      ...(repositoryUrl && { url: permalink(repositoryUrl, checkout.commit, place) }),
    })),
    related_files: related.filter((path) => !changed.includes(path)),
    test_command: (hasTest && (await findTestCommand(checkout, testing.test_file))) || null,
    conventions: [...conventions, ...guides],
  };
}
