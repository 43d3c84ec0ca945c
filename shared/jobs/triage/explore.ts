/** The stages that read code: the exploration, then the effort and the spec side by side. */
import * as v from 'valibot';
import type { Checkout } from '../../code/checkout.ts';
import type { Citation } from '../../code/citations.ts';
import { gatherEvidence, type Evidence } from '../../code/evidence.ts';
import { numberedLines, splitLines } from '../../code/excerpts.ts';
import { isTestPath } from '../../code/file-kinds.ts';
import { findTestFramework } from '../../code/test-framework.ts';
import { codeTools, historyTool } from '../../code/tools.ts';
import { both } from '../../core/concurrency.ts';
import type { Model } from '../../core/ports.ts';
import { withRules } from '../../memory/rules.ts';
import { maskSecrets } from '../../text/secrets.ts';
import type { Tools } from '../../job.ts';
import {
  checkExploration,
  checkSpec,
  enforceEffort,
  tidyPaths,
  tidyTestFile,
  verifyExploration,
  withNewFilesAsSteps,
} from './checks.ts';
import { gatherHandoff } from './handoff.ts';
import { ownTexts, reportSections, type Report } from './report.ts';
import {
  NOT_APPLICABLE,
  type Exploration,
  type Handoff,
  type TriageResult,
  type WorkableSpec,
} from './result.ts';
import { CODE_EXPLORER, EFFORT, SPEC_GENERATOR, type SpecAnswer } from './stages.ts';

/** The evidence without its long text, which is cheaper to gather again than to store. */
type Ranking = Omit<Evidence, 'text'>;

interface Code {
  checkout: Checkout;
  ranking: Ranking;
  evidenceText(): Promise<string>;
  isFeature?: boolean;
}

/** The skills speak of a fault. This turns them to a feature. */
const FEATURE_FACTS =
  'This is a feature that a maintainer wants built. Treat its absence as the fault: the cause is the existing code where it belongs, and it is not `by_design`. Name any new file in the steps.';

const GUESSED_FILES = 3;
/** The explorer has read the whole report. The spec needs only the symptom. */
const SPEC_REPORT_SHARE = 0.15;
const LINES_AROUND_CITATION = 3;

async function readCode(report: Report, tools: Tools): Promise<Code> {
  const issue = { title: report.title, body: ownTexts(report).join('\n\n') };
  const options = { maxPromptTokens: tools.model?.maxPromptTokens };
  let fresh: { checkout: Checkout; text: string } | undefined;
  const ranking = await tools.stage('evidence', async (): Promise<Ranking> => {
    const head = await tools.checkout();
    const { text, ...rest } = await gatherEvidence(head, issue, options);
    fresh = { checkout: head, text };
    return rest;
  });
  // A retry goes on at the commit of its finished stages, even if the branch has moved.
  const checkout = fresh?.checkout ?? (await tools.checkout(ranking.commit));
  return {
    checkout,
    ranking,
    evidenceText: async () => fresh?.text ?? (await gatherEvidence(checkout, issue, options)).text,
  };
}

function issueId({ repository, number }: Report): string {
  return `${repository}#${number}`;
}

function specFromEvidence(report: Report, { files, testFile, testFramework }: Ranking): WorkableSpec {
  const paths = files.map(({ path }) => path).filter((path) => !isTestPath(path));
  return {
    issue_id: issueId(report),
    summary: {
      problem: maskSecrets(report.title),
      root_cause: 'Undetermined: no model is configured.',
      context: 'The files were ranked by how well their text matches the report. None was analysed.',
    },
    implementation_plan: {
      files_to_modify: paths.slice(0, GUESSED_FILES),
      steps: ['Reproduce the fault.', 'Look for its cause, starting with these files.'],
    },
    testing_strategy: {
      test_file: testFile ?? NOT_APPLICABLE,
      expected_behavior: 'The reported fault no longer occurs.',
      verification_steps: [
        testFile ? `Add the reported case to ${testFile}.` : 'Follow the steps of the report by hand.',
      ],
      framework: testFramework ?? NOT_APPLICABLE,
    },
  };
}

async function explore(report: Report, code: Code, tools: Tools, model: Model): Promise<Exploration> {
  const files = await code.checkout.blobIds();
  const answer = await tools.stage('code_explorer', async () =>
    model.run(CODE_EXPLORER, {
      untrusted: { ...reportSections(report), evidence: await code.evidenceText() },
      facts: code.isFeature ? FEATURE_FACTS : undefined,
      guidance: withRules(
        tools.config.triage.guidance.codeExplorer,
        tools.config.rules,
        code.ranking.files.map(({ path }) => path),
      ),
      tools: [...codeTools(code.checkout), historyTool(code.checkout)],
      check: (candidate) => checkExploration(candidate, files),
    }),
  );
  // Parsed again, to fill in what an answer that was stored by 0.1.0 lacks.
  return verifyExploration(v.parse(CODE_EXPLORER.schema, answer), code.checkout);
}

function describeCause({ exploration_notes: notes, primary_source_files: files }: Exploration): string {
  return `${notes}\nFiles that must change: ${files.join(', ')}`;
}

async function citedCode(checkout: Checkout, citations: Citation[]): Promise<string> {
  const texts = await checkout.readTexts(citations.map(({ path }) => path));
  const excerpts = citations.map(({ path, line, end_line: end }) => {
    const first = Math.max(1, line - LINES_AROUND_CITATION);
    const lines = numberedLines(
      splitLines(maskSecrets(texts.get(path) ?? '')),
      first,
      end + LINES_AROUND_CITATION,
    );
    return [`# ${path}`, ...lines].join('\n');
  });
  return excerpts.join('\n\n');
}

/** All that the spec stage needs, so that it reads nothing itself. With no citation, the evidence stands in. */
async function specSections(report: Report, code: Code, exploration: Exploration) {
  const { checkout, ranking } = code;
  const { test_file: testFile, related_files: related, citations } = exploration;
  const sampleTest = testFile === NOT_APPLICABLE ? ranking.testFile : testFile;
  const framework = sampleTest ? await findTestFramework(checkout, sampleTest) : ranking.testFramework;
  const facts = [
    describeCause(exploration),
    related.length > 0 && `Related files: ${related.join(', ')}`,
    sampleTest && `${sampleTest === testFile ? 'Its test' : 'A test nearby'}: ${sampleTest}`,
    framework && `Test framework: ${framework}`,
  ];
  return {
    ...reportSections(report, SPEC_REPORT_SHARE),
    exploration: facts.filter(Boolean).join('\n'),
    code: citations.length > 0 ? await citedCode(checkout, citations) : await code.evidenceText(),
  };
}

async function planFix(report: Report, code: Code, exploration: Exploration, tools: Tools, model: Model) {
  const { checkout } = code;
  const { guidance } = tools.config.triage;
  const guide = (text: string) => withRules(text, tools.config.rules, exploration.primary_source_files);
  const files = await checkout.blobIds();
  const untrusted = await specSections(report, code, exploration);

  // A stage that 0.1.0 saved has no reproduction.
  async function writeSpec(): Promise<WorkableSpec & Partial<Pick<Handoff, 'reproduction'>>> {
    const amend = (answer: SpecAnswer) => (code.isFeature ? withNewFilesAsSteps(answer, files) : answer);
    const answer = await model.run(SPEC_GENERATOR, {
      untrusted,
      facts: code.isFeature ? FEATURE_FACTS : undefined,
      guidance: guide(guidance.specGenerator),
      check: (candidate) => checkSpec(amend(candidate), files),
    });
    const { workable_spec: spec, reproduction } = amend(answer);
    const { implementation_plan: plan, testing_strategy: testing } = spec;
    const testFile = tidyTestFile(testing.test_file);
    const framework = testFile === NOT_APPLICABLE ? undefined : await findTestFramework(checkout, testFile);
    return {
      issue_id: issueId(report),
      reproduction,
      summary: spec.summary,
      implementation_plan: { ...plan, files_to_modify: tidyPaths(plan.files_to_modify) },
      testing_strategy: { ...testing, test_file: testFile, framework: framework ?? NOT_APPLICABLE },
    };
  }
  const estimate = () =>
    model.run(EFFORT, {
      untrusted: { issue_title: reportSections(report).issue_title, exploration: describeCause(exploration) },
      guidance: guide(guidance.effort),
    });

  // A spec may modify no test, so a fault that lies wholly in the tests gets none.
  const canBeSpecified = exploration.primary_source_files.some((path) => !isTestPath(path));
  const [effort, spec] = await both(
    tools.stage('effort', estimate),
    canBeSpecified ? tools.stage('spec_generator', writeSpec) : undefined,
  );
  return { effort: enforceEffort(effort), spec };
}

/** Adds to the first stage's result what the code shows. With no model, that is only the ranking. */
export async function analyse(
  report: Report,
  gate: TriageResult,
  tools: Tools,
): Promise<{ result: TriageResult; checkout: Checkout }> {
  const { model } = tools;
  const code = { ...(await readCode(report, tools)), isFeature: gate.triage_metadata.quality === 'FEATURE' };
  const { checkout, ranking } = code;
  const finish = (parts: Partial<TriageResult>, metadata?: Partial<TriageResult['triage_metadata']>) => ({
    checkout,
    result: {
      ...gate,
      evidence: { commit: ranking.commit, files: ranking.files },
      triage_metadata: { ...gate.triage_metadata, ...metadata },
      ...parts,
    },
  });
  if ((await checkout.blobIds()).size === 0) return { result: gate, checkout };
  if (!model) {
    return finish(
      { workable_spec: specFromEvidence(report, ranking) },
      { effort_reasoning: 'Not estimated: no model is configured.' },
    );
  }

  const exploration = await explore(report, code, tools, model);
  if (exploration.outcome !== 'cause_found') return finish({ exploration });
  const { effort, spec: written } = await planFix(report, code, exploration, tools, model);
  const estimate = { effort_estimate: effort.effort_estimate, effort_reasoning: effort.effort_reasoning };
  if (!written) return finish({ exploration }, estimate);
  const { reproduction = [], ...spec } = written;
  const handoff = await gatherHandoff(spec, { ...exploration, reproduction }, checkout, report.repositoryUrl);
  return finish({ exploration, workable_spec: spec, handoff }, estimate);
}
