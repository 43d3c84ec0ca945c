/** The four model stages: each is a skill and the shape of its answer. */
import * as v from 'valibot';
import { ClaimedCitationSchema } from '../../code/citations.ts';
import { cut } from '../../code/excerpts.ts';
import type { Stage } from '../../core/ports.ts';
import { CONFIDENCES, EFFORTS, NOT_APPLICABLE, OUTCOMES, QUALITIES, type Exploration } from './result.ts';

function stage<Answer>(name: string, schema: v.GenericSchema<unknown, Answer>): Stage<Answer> {
  return { skill: new URL(`./skills/${name}/SKILL.md`, import.meta.url), schema };
}

// Cut rather than refused: a limit in the schema would be spelled out in every prompt.
const Prose = v.pipe(
  v.string(),
  v.transform((text) => cut(text, 6000)),
);
const Statement = v.pipe(Prose, v.regex(/\S/, 'It must not be blank'));
const Path = v.string();
const Paths = v.pipe(v.array(Path), v.maxLength(20));
const Steps = v.pipe(v.array(v.pipe(v.string(), v.nonEmpty())), v.minLength(1), v.maxLength(20));

/** Providers are told to give it. From one that does not, it is undefined if left out, and raised if garbled. */
const Flag = v.fallback(
  v.pipe(
    v.boolean(),
    v.transform((flag): boolean | undefined => flag),
  ),
  (given) => (given === undefined || given.value === null ? undefined : given.value !== 'false'),
);

const QualitySchema = v.object({
  reasoning: Prose,
  quality: v.picklist(QUALITIES),
  vulnerability: Flag,
  // The verdict is usable without these, so a slip in one is not worth another turn.
  comment: v.optional(Prose, ''),
  already_asked: v.optional(v.boolean(), false),
  other_problem: v.optional(v.boolean(), false),
  labels: v.optional(v.array(v.string()), []),
});
export type QualityAnswer = v.InferOutput<typeof QualitySchema>;
export const QUALITY = stage('quality', QualitySchema);

/** Providers are told to give it. If one leaves it out, the files decide. A garbled one claims no cause. */
const Outcome = v.fallback(
  v.pipe(
    v.picklist(OUTCOMES),
    v.transform((outcome): Exploration['outcome'] | undefined => outcome),
  ),
  (given) => {
    if (typeof given?.value !== 'string') return undefined;
    const spelled = given.value.toLowerCase().replace(/\W/g, '_');
    return OUTCOMES.find((outcome) => outcome === spelled) ?? 'not_found';
  },
);

const ExplorerSchema = v.object({
  exploration_notes: Statement,
  outcome: Outcome,
  confidence: v.optional(v.picklist(CONFIDENCES), 'medium'),
  citations: v.optional(v.pipe(v.array(ClaimedCitationSchema), v.maxLength(4)), []),
  primary_source_files: Paths,
  related_files: v.optional(Paths, []),
  test_file: v.optional(Path, NOT_APPLICABLE),
  comment: v.optional(Prose, ''),
  fixed_in: v.optional(v.string(), ''),
  decision: v.optional(Prose, ''),
});
export type ExplorerAnswer = v.InferOutput<typeof ExplorerSchema>;
export const CODE_EXPLORER = stage('code_explorer', ExplorerSchema);

const EffortSchema = v.object({
  effort_reasoning: Statement,
  hard_to_reproduce: Flag,
  effort_estimate: v.picklist(EFFORTS),
});
export type EffortAnswer = v.InferOutput<typeof EffortSchema>;
export const EFFORT = stage('effort', EffortSchema);

const SpecSchema = v.object({
  reproduction: v.optional(v.array(Prose), []),
  workable_spec: v.object({
    summary: v.object({ problem: Statement, root_cause: Statement, context: Prose }),
    implementation_plan: v.object({ files_to_modify: v.pipe(Paths, v.minLength(1)), steps: Steps }),
    testing_strategy: v.object({
      test_file: Path,
      expected_behavior: Statement,
      verification_steps: Steps,
    }),
  }),
});
export type SpecAnswer = v.InferOutput<typeof SpecSchema>;
export const SPEC_GENERATOR = stage('spec_generator', SpecSchema);
