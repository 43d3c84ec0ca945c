import type { ResultOf } from '../job.ts';
import { answer } from './answer/definition.ts';
import { commands } from './commands/definition.ts';
import { duplicates, index } from './duplicates/definition.ts';
import { feedback } from './feedback/definition.ts';
import { inbox } from './inbox/definition.ts';
import { mergeQueue, review } from './review/definition.ts';
import { stale, staleScan } from './stale/definition.ts';
import { sweep } from './sweep/definition.ts';
import { triage } from './triage/definition.ts';

/** Every job. When one event concerns several, they run in this order. */
export const JOBS = {
  commands,
  answer,
  triage,
  duplicates,
  review,
  stale,
  'merge-queue': mergeQueue,
  sweep,
  'stale-scan': staleScan,
  index,
  feedback,
  inbox,
};

type Results = { [Kind in keyof typeof JOBS]: ResultOf<(typeof JOBS)[Kind]> };

// This makes `JobKind` the names above, so that the compiler checks them and their results everywhere.
declare module '../core/task.ts' {
  interface JobResults extends Results {}
}
