/** Valid answers for the four triage stages, and a small repository that they are true of. */
import type { Quality } from '../../shared/jobs/triage/result.ts';
import type {
  EffortAnswer,
  ExplorerAnswer,
  QualityAnswer,
  SpecAnswer,
} from '../../shared/jobs/triage/stages.ts';

export const SOURCE_FILE = 'src/price.ts';
export const TEST_FILE = 'test/price.test.ts';

export const TRIAGE_FILES = {
  'package.json': JSON.stringify({ name: 'widgets', devDependencies: { vitest: '4.0.0' } }),
  'README.md': '# Widgets\n\nA shop.\n',
  [SOURCE_FILE]: `export function parsePrice(text: string): number {
  const amount = Number(text);
  if (Number.isNaN(amount)) throw new Error('The price is not a number');
  return amount;
}
`,
  'src/cart.ts': `import { parsePrice } from './price.ts';

export const total = (lines: string[]) => lines.reduce((sum, line) => sum + parsePrice(line), 0);
`,
  [TEST_FILE]: `import { expect, test } from 'vitest';
import { parsePrice } from '../src/price.ts';

test('reads a price', () => expect(parsePrice('5')).toBe(5));
`,
};

export const BUG_REPORT = {
  title: 'parsePrice throws on a price with a thousands separator',
  body: 'Calling `parsePrice("1,200")` throws "The price is not a number". I expected 1200. Version 2.1.0.',
};

export const QUESTION = 'Which command did you run, and what did it print?';

export function qualityAnswer(quality: Quality, fields: Partial<QualityAnswer> = {}): QualityAnswer {
  return {
    reasoning: `The report reads as ${quality}.`,
    quality,
    vulnerability: false,
    comment: quality === 'NEEDS_INFO' ? QUESTION : '',
    already_asked: false,
    other_problem: false,
    labels: [],
    ...fields,
  };
}

export function explorerAnswer(fields: Partial<ExplorerAnswer> = {}): ExplorerAnswer {
  return {
    outcome: 'cause_found',
    confidence: 'high',
    citations: [{ path: SOURCE_FILE, line: 1, end_line: 3, quote: 'const amount = Number(text);' }],
    comment: '',
    fixed_in: '',
    decision: '',
    exploration_notes: 'parsePrice hands the text to Number, which refuses a comma.',
    primary_source_files: [SOURCE_FILE],
    related_files: ['src/cart.ts'],
    test_file: TEST_FILE,
    ...fields,
  };
}

export function effortAnswer(fields: Partial<EffortAnswer> = {}): EffortAnswer {
  return {
    effort_reasoning: 'One function changes.',
    hard_to_reproduce: false,
    effort_estimate: 'SMALL',
    ...fields,
  };
}

export function specAnswer({
  files = [SOURCE_FILE],
  testFile = TEST_FILE,
  rootCause = 'parsePrice passes separators on to Number.',
  steps = ['Remove thousands separators in parsePrice before converting.'],
} = {}): SpecAnswer {
  return {
    reproduction: ['Call parsePrice("1,200").'],
    workable_spec: {
      summary: {
        problem: 'A price with a thousands separator is refused.',
        root_cause: rootCause,
        context: 'The cart total calls it for every line.',
      },
      implementation_plan: { files_to_modify: files, steps },
      testing_strategy: {
        test_file: testFile,
        expected_behavior: 'A price of 1,200 is read as 1200.',
        verification_steps: ['Assert that parsePrice("1,200") is 1200.'],
      },
    },
  };
}

/** By skill name: an OK verdict with a spec that modifies `file`, which must exist in the repository. */
export function triageAnswers(file = SOURCE_FILE) {
  return {
    quality: qualityAnswer('OK'),
    code_explorer: explorerAnswer({ primary_source_files: [file] }),
    duplicates: { verdicts: [] },
    effort: effortAnswer(),
    spec_generator: specAnswer({ files: [file] }),
  };
}
