import type { Model } from '../../shared/core/ports.ts';
import { addUsage, NO_USAGE } from '../../shared/core/usage.ts';

/** A model that also counts the longest chain of turns in which each had to wait for the one before. */
export function countingSerialTurns(open: () => Model): Model & { serialTurns(): number } {
  // One for each stage, since stages that run side by side would share a count.
  const first = open();
  const opened = [first];
  let serialTurns = 0;
  return {
    ...first,
    async run(stage, input) {
      const model = open();
      const turnsBefore = serialTurns;
      opened.push(model);
      try {
        return await model.run(stage, input);
      } finally {
        serialTurns = Math.max(serialTurns, turnsBefore + model.usage().turns);
      }
    },
    usage: () => opened.map((model) => model.usage()).reduce(addUsage, NO_USAGE),
    serialTurns: () => serialTurns,
  };
}
