import * as v from 'valibot';
import { STATES } from './history.ts';

export const MemorySchema = v.looseObject({
  /** What was decided in shadow mode was never written, and so settles nothing once the mode is live. */
  mode: v.string(),
  decision: v.looseObject({
    issueId: v.string(),
    reportId: v.string(),
    state: v.picklist(STATES),
    engine: v.picklist(['model', 'evidence']),
  }),
  modelRuns: v.number(),
  wasTriaged: v.boolean(),
});
export type TriageMemory = v.InferOutput<typeof MemorySchema>;
