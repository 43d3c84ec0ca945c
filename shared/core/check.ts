import { messageOf } from './errors.ts';

/** One line of `doctor` or of a smoke test. */
export interface Check {
  name: string;
  status: 'ok' | 'warning' | 'failed';
  detail: string;
}

export type Finding = Omit<Check, 'name'>;

export const ok = (detail: string): Finding => ({ status: 'ok', detail });
export const warning = (detail: string): Finding => ({ status: 'warning', detail });
export const failed = (detail: string): Finding => ({ status: 'failed', detail });

/** An error is a failed check, so the remaining checks still run. */
export async function runCheck(name: string, check: () => Promise<Finding>): Promise<Check> {
  return { name, ...(await check().catch((error: unknown) => failed(messageOf(error)))) };
}

export function hasFailed(checks: readonly Check[]): boolean {
  return checks.some(({ status }) => status === 'failed');
}

export function describeCheck({ name, status, detail }: Check): string {
  return `${status.padEnd(8)}${name}: ${detail.replaceAll('\n', `\n${' '.repeat(10)}`)}`;
}
