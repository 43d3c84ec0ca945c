/** Deploy and destroy are lists of steps, each safe to repeat. A dry run prints the list. */
import { InputError, messageOf, PermanentError } from '../shared/core/errors.ts';
import { formatCommand } from './gcloud.ts';
import type { Host } from './host.ts';
import type { Project } from './names.ts';

export interface Step {
  title: string;
  /** How long a slow step is expected to take. */
  takes?: string;
  /** For the dry run: sentences, and the gcloud commands that change something. */
  shows: (string | string[])[];
}

/** Stands in for what a dry run cannot look up. */
export const assumedProject = (id: string): Project => ({ id, number: 'PROJECT_NUMBER' });

const heading = ({ title, takes }: Step) => (takes ? `${title} (${takes})` : title);

export function describeSteps(steps: Record<string, Step>, projectId: string): string[] {
  return Object.values(steps).flatMap((step, index) => [
    `${index + 1}. ${heading(step)}`,
    ...step.shows.map(
      (line) =>
        `   ${typeof line === 'string' ? line : `$ ${formatCommand([...line, `--project=${projectId}`])}`}`,
    ),
  ]);
}

/** Gives a function that announces one of the steps, runs it, and says how to go on if it fails. */
export function stepRunner<Name extends string>(host: Host, steps: Record<Name, Step>) {
  const names = Object.keys(steps);
  return async <Result>(name: Name, work: () => Promise<Result>): Promise<Result> => {
    const { title } = steps[name];
    host.say(`[${names.indexOf(name) + 1}/${names.length}] ${heading(steps[name])}`);
    try {
      return await work();
    } catch (error) {
      if (error instanceof InputError) throw error;
      throw new PermanentError(
        `"${title}" failed. ${messageOf(error)}\nRun the command again to carry on from here.`,
      );
    }
  };
}
