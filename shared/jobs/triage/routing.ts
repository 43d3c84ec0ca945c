/** Which team an issue belongs to, and who takes it. */
import type { Checkout } from '../../code/checkout.ts';
import { CODEOWNERS_PATHS, codeOwnersOf, type Owners } from '../../code/codeowners.ts';
import type { Config } from '../../config/schema.ts';
import type { Team } from '../../config/triage.ts';
import { hasName } from '../../core/subject.ts';
import { globMatcher } from '../../text/globs.ts';

export interface Route {
  labels: string[];
  assignee?: string;
  /** The code owners, when none of them is a person who can be assigned. */
  unassignable?: string[];
}

/** The owners of the first file that has any. Where that is a team, another file's owner is the wrong person. */
async function firstOwners(checkout: Checkout, files: string[]): Promise<Owners | undefined> {
  const texts = await checkout.readTexts(CODEOWNERS_PATHS);
  const [codeowners = ''] = texts.values();
  return files
    .map((file) => codeOwnersOf(codeowners, file))
    .find(({ people, unassignable }) => people.length + unassignable.length > 0);
}

function teamOwning(teams: Team[], files: string[]): Team | undefined {
  return files.flatMap((file) => teams.filter(({ paths }) => globMatcher(paths)(file)))[0];
}

export interface RouteQuery {
  number: number;
  /** The model's choice. Only a configured team's label counts, so it can never create one or pick ours. */
  proposedLabels: string[];
  /** Where the cause is, if that is known. */
  located?: { checkout: Checkout; files: string[] };
}

export async function routeIssue(query: RouteQuery, { triage }: Config): Promise<Route> {
  const { number, proposedLabels, located } = query;
  // Where the cause lies outranks a guess from the report's words.
  const owning = teamOwning(triage.teams, located?.files ?? []);
  const teams = owning ? [owning] : triage.teams.filter(({ label }) => hasName(proposedLabels, label));
  const listed = teams[0]?.assignees ?? [];
  const asksCodeOwners = listed.length === 0 && triage.assignCodeOwners && located;
  const owners = asksCodeOwners ? await firstOwners(located.checkout, located.files) : undefined;
  const candidates = owners?.people ?? listed;
  return {
    labels: teams.slice(0, 2).map(({ label }) => label),
    // By number, which spreads the work and gives a retry the same person.
    assignee: candidates[number % candidates.length],
    ...(owners?.people.length === 0 && { unassignable: owners.unassignable }),
  };
}
