/** Which team an issue belongs to, and who takes it. */
import type { Checkout } from '../../code/checkout.ts';
import type { Config } from '../../config/schema.ts';
import type { Team } from '../../config/triage.ts';
import { hasName } from '../../core/subject.ts';
import { globMatcher, patternLines, patternMatcher } from '../../text/globs.ts';

export interface Route {
  labels: string[];
  assignee?: string;
}

/** In the order in which GitHub looks. */
const CODEOWNERS_PATHS = ['.github/CODEOWNERS', 'CODEOWNERS', 'docs/CODEOWNERS'];

/** The people who own a path: the last matching line decides. Teams and addresses cannot be assigned. */
export function codeOwnersOf(codeowners: string, path: string): string[] {
  // Unlike .gitignore, CODEOWNERS has no ranges, and `docs/*` stops at the folder's own files.
  const line = patternLines(codeowners).find(({ pattern }) =>
    patternMatcher(pattern, { ranges: false, folders: !pattern.endsWith('/*') })(path),
  );
  return (line?.words ?? []).filter((owner) => /^@[\w-]+$/.test(owner)).map((owner) => owner.slice(1));
}

async function firstOwners(checkout: Checkout, files: string[]): Promise<string[]> {
  const texts = await checkout.readTexts(CODEOWNERS_PATHS);
  const [codeowners = ''] = texts.values();
  return files.map((file) => codeOwnersOf(codeowners, file)).find((owners) => owners.length > 0) ?? [];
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
  let candidates = teams[0]?.assignees ?? [];
  if (candidates.length === 0 && triage.assignCodeOwners && located) {
    candidates = await firstOwners(located.checkout, located.files);
  }
  return {
    labels: teams.slice(0, 2).map(({ label }) => label),
    // By number, which spreads the work and gives a retry the same person.
    assignee: candidates[number % candidates.length],
  };
}
