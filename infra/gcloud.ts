import * as v from 'valibot';
import { PermanentError } from '../shared/core/errors.ts';
import { SECOND_MS } from '../shared/core/time.ts';
import { parseJsonInput } from '../shared/core/validate.ts';
import type { Host } from './host.ts';

export class GcloudError extends PermanentError {
  /** What gcloud said, without its command's name. */
  readonly reason: string;

  constructor(args: string[], stderr: string) {
    const reason = stderr
      .slice(Math.max(0, stderr.indexOf('ERROR:')))
      .replace(/^ERROR: (\(\S+\) )?/, '')
      .trim();
    super(`gcloud ${nameOf(args)} failed: ${reason}`);
    this.reason = reason;
  }
}

interface RunOptions {
  input?: string;
  /** Tries again for about two minutes: a new account, role or API is not honoured at once. */
  patient?: boolean;
}

const PAUSES_SECONDS = [5, 15, 40, 60];

/** Runs gcloud against one project, whatever the operator's default is. */
export class Gcloud {
  readonly host: Host;
  readonly projectId: string;

  constructor(host: Host, projectId: string) {
    this.host = host;
    this.projectId = projectId;
  }

  async run(args: string[], { input, patient = false }: RunOptions = {}): Promise<string> {
    for (let attempt = 0; ; attempt++) {
      const result = await this.host.runGcloud([...args, `--project=${this.projectId}`, '--quiet'], input);
      if (result.exitCode === 0) return result.stdout;
      const error = new GcloudError(args, result.stderr);
      const pause = patient ? PAUSES_SECONDS[attempt] : undefined;
      if (pause === undefined) throw error;
      this.host.say(`  Trying again in ${pause} s. ${error.message.split('\n')[0]}`);
      await this.host.clock.sleep(pause * SECOND_MS);
    }
  }

  async json<Value>(schema: v.GenericSchema<unknown, Value>, args: string[], options?: RunOptions) {
    return parseJsonInput(schema, await this.run(args, options), `The answer of gcloud ${nameOf(args)}`);
  }

  /** One text field of each entry that a listing command gives. */
  async list(field: string, args: string[], options?: RunOptions): Promise<string[]> {
    const entries = await this.json(v.array(v.object({ [field]: v.string() })), args, options);
    return entries.map((entry) => entry[field]!);
  }

  /** For commands on one stored object. Any other failure is thrown: it must never read as "nothing is there". */
  async runIfPresent(args: string[]): Promise<string | undefined> {
    try {
      return await this.run(args);
    } catch (error) {
      if (error instanceof GcloudError && error.reason.includes('matched no objects')) return undefined;
      throw error;
    }
  }
}

function nameOf(args: string[]): string {
  const end = args.findIndex((word) => !/^[a-z][a-z\d-]*$/.test(word));
  return args.slice(0, end < 0 ? undefined : end).join(' ');
}

/** A command as it could be typed into a shell. */
export function formatCommand(args: string[]): string {
  const quoted = args.map((word) =>
    /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`,
  );
  return ['gcloud', ...quoted].join(' ');
}
