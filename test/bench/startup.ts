/** `repokeeper --help` beside a Node that does nothing. They take turns, so that a busy machine slows them alike. */
import { join } from 'node:path';
import { table } from '../../cli/output.ts';
import { measureNode, type Measured } from '../support/measured-process.ts';
import { median } from './measure.ts';

const ROUNDS = 21;

export async function benchStartup(build: string): Promise<string[]> {
  const [bare, ours]: [Measured[], Measured[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    bare.push(await measureNode(['--eval', '']));
    ours.push(await measureNode([join(build, 'dist/cli/main.js'), '--help']));
  }
  const failed = ours.find(({ exitCode }) => exitCode !== 0);
  if (failed) throw new Error(`--help failed: ${failed.stderr}`);
  const rows = (['cpuMs', 'wallMs'] as const).map((figure) => {
    const [bareMs = 0, oursMs = 0] = [bare, ours].map((runs) => median(runs.map((run) => run[figure])));
    return [figure, bareMs.toFixed(0), oursMs.toFixed(0), (oursMs / bareMs).toFixed(2)];
  });
  return table([['start-up', 'bare node', 'repokeeper --help', 'ratio'], ...rows]);
}
