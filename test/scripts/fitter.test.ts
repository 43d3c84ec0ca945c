import { expect, test } from 'vitest';
import { depthUnder, type LocateExample } from '../../scripts/fit-locate/depth.ts';
import { fitWeights, foldsByRepository, heldOutWeights } from '../../scripts/fitter.ts';

const FREE = [-Infinity, Infinity] as const;

/** The fixed file, first, has the signal at `telling`; the other file has the other. */
function examplesOf(repository: string, telling: 0 | 1): LocateExample[] {
  const rows = [
    [1 - telling, telling],
    [telling, 1 - telling],
  ];
  return Array.from({ length: 10 }, () => ({
    repository,
    rows,
    targets: [0],
    witnesses: [],
    targetCount: 1,
  }));
}

test('rewards the signal that marks fixed files, within its range', () => {
  const [telling = 0, misleading] = fitWeights(examplesOf('a', 0), {
    ranges: [FREE, [0.5, Infinity]],
    regularisation: 1,
  });

  expect(telling).toBeGreaterThan(1);
  expect(misleading).toBe(0.5);
});

test('a repository is scored by weights that never saw it', () => {
  const examples = [...examplesOf('a', 0), ...examplesOf('b', 1)];

  const weights = heldOutWeights(examples, foldsByRepository(examples, 2), {
    ranges: [FREE, FREE],
    regularisation: 1,
  });

  expect(new Set(examples.map((example, at) => depthUnder(example, weights[at]!)))).toEqual(new Set([2]));
});

test('a tie, or a fixed file that missed the shortlist, counts against', () => {
  const [example] = examplesOf('a', 0) as [LocateExample];

  expect(depthUnder(example, [1, 1])).toBe(2);
  expect(depthUnder({ ...example, targetCount: 2 }, [1, 0])).toBe(Infinity);
});
