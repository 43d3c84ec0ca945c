import { hostname } from 'node:os';

/** Identifies this process in leases and running tasks. It includes the start time, since process ids are reused. */
export const THIS_PROCESS = `${hostname()}:${process.pid}:${Math.round(performance.timeOrigin)}`;

/** True only when the process is certainly dead. A process on another machine may be alive. */
export function hasDied(name: string): boolean {
  const [host, id] = name.split(':');
  if (name === THIS_PROCESS || host !== hostname()) return false;
  // A restarted container gives the new process its predecessor's id.
  if (Number(id) === process.pid) return true;
  try {
    return !process.kill(Number(id), 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
