import { chmodSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { packagePath } from '../../infra/package-files.ts';
import { listeningGitHub } from '../cli/listening.ts';
import { scratchFolder } from '../support/cli.ts';
import { createGitRepository } from '../support/git-repository.ts';
import { startGeminiServer } from '../support/model/index.ts';
import { BUG_REPORT, SOURCE_FILE, TRIAGE_FILES, triageAnswers } from '../support/triage-answers.ts';
import { expand, mapValues, type Step } from '../workflow/runner.ts';
import { run, tool, TOOLS } from './tools.ts';

const { jobs } = parse(readFileSync(packagePath('examples/agent.yml'), 'utf8')) as {
  jobs: Record<string, { steps: Step[] }>;
};

/** `npm` does nothing, since the package's own test installs it. `gh` only records its arguments. */
function programsFolder(): string {
  const programs = {
    npm: '',
    gh: 'echo "$@" > "$RUNNER_TEMP/gh"',
    repokeeper: `exec "${tool('node')}" "${packagePath('cli/main.ts')}" "$@"`,
  };
  const folder = scratchFolder(mapValues(programs, (script) => `#!/bin/sh\n${script}\n`));
  for (const name of Object.keys(programs)) chmodSync(join(folder, name), 0o755);
  return folder;
}

test.skipIf(!TOOLS)("the example workflow gives an agent the spec, and pushes the agent's work", async () => {
  const { github, cli } = await listeningGitHub();
  for (const [path, text] of Object.entries(TRIAGE_FILES)) github.setFile(path, text);
  const model = await startGeminiServer(triageAnswers());
  onTestFinished(() => model.close());
  const origin = createGitRepository(TRIAGE_FILES);
  onTestFinished(origin.remove);
  github.openIssue(BUG_REPORT);
  await cli(['triage', 'acme/widgets#1', '--apply'], model.env);

  const contexts = {
    github: { event: { issue: { number: 1 } }, token: github.personalToken },
    vars: {
      REPOKEEPER_PACKAGE: 'repokeeper',
      REPOKEEPER_BOT: github.botLogin,
      AGENT_COMMAND: `cat > task.md && echo fixed > ${SOURCE_FILE}`,
    },
    secrets: {},
  };
  // The jobs share this folder in place of the artifact.
  const temp = scratchFolder();
  const runnerEnv = {
    PATH: [programsFolder(), process.env.PATH].join(delimiter),
    HOME: scratchFolder(),
    METADATA_SERVER_DETECTION: 'none',
    RUNNER_TEMP: temp,
    GITHUB_API_URL: github.apiUrl,
    GITHUB_REPOSITORY: 'acme/widgets',
    GITHUB_RUN_ID: '7',
    GITHUB_SHA: origin.git('rev-parse', 'HEAD'),
  };
  for (const { steps } of Object.values(jobs)) {
    const cwd = scratchFolder();
    origin.git('clone', '--quiet', '.', cwd);
    for (const step of steps) {
      const env = { ...runnerEnv, ...mapValues(step.env, (text) => expand(text, contexts)) };
      if (step.run) await run('bash', ['-e', '-c', step.run], { cwd, env });
    }
  }

  expect(origin.git('show', 'agent/issue-1-7:task.md')).toMatch(
    /^# Spec for acme\/widgets#1[^]*Reproduction/,
  );
  expect(origin.git('show', `agent/issue-1-7:${SOURCE_FILE}`)).toBe('fixed');
  expect(readFileSync(join(temp, 'gh'), 'utf8')).toMatch(/^pr create --draft .*Fixes #1\./);
});
