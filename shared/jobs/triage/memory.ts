import * as v from 'valibot';
import { STATES } from './history.ts';

export const MemorySchema = v.looseObject({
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
