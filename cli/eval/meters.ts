/** Counts what models use. */
import type { Model, ModelSource, ModelRun } from '../../shared/core/ports.ts';
import { NO_USAGE, addUsage } from '../../shared/core/usage.ts';

/** `spent` is what all of its models have used, in failed runs too. */
export function metered(source: ModelSource) {
  const opened: Model[] = [];
  return {
    ...source,
    open(run: ModelRun) {
      const model = source.open(run);
      opened.push(model);
      return model;
    },
    spent: () => opened.map((model) => model.usage()).reduce(addUsage, NO_USAGE),
  };
}

/** For one run. `serialTurns` is its longest chain of turns in which each had to wait for the one before. */
export function countingSerialTurns(source: ModelSource) {
  const stages = metered(source);
  let serialTurns = 0;
  const open = (run: ModelRun): Model => ({
    ...stages.open(run),
    usage: stages.spent,
    async run(stage, input) {
      // A model for each stage, since stages that run side by side would share a count.
      const [model, turnsBefore] = [stages.open(run), serialTurns];
      return model
        .run(stage, input)
        .finally(() => (serialTurns = Math.max(serialTurns, turnsBefore + model.usage().turns)));
    },
  });
  return { open, serialTurns: () => serialTurns };
}
