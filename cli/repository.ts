import type { Connected } from '../shared/runner/connect.ts';
import { withInstallationServices } from './installation.ts';
import type { Terminal, Flags } from './terminal.ts';

/** Opens the repository that a person named, with this machine's credentials. The GitHub client is loaded only now. */
export async function withRepository<Value>(
  terminal: Terminal,
  fullName: string,
  options: Flags,
  work: (connected: Connected) => Promise<Value>,
): Promise<Value> {
  const { connect, requireCredentials } = await import('../shared/runner/connect.ts');
  return withInstallationServices(terminal, options, async (services) => {
    if (options.apply) requireCredentials(services);
    return work(await connect(services, fullName));
  });
}
