import { messageOf } from '../../../core/errors.ts';
import type { Tools } from '../../../job.ts';
import { isFixture, type ChangedFile, type ChangeSet } from '../change-set.ts';
import { ruleFinding, type Finding } from '../finding.ts';
import type { Checker, Diagnostic } from './checker.ts';
import { OXLINT } from './oxlint.ts';
import { RUFF } from './ruff.ts';

/** Only on lines that the pull request added: the rest is not its author's to answer for. */
function toFindings({ name }: Checker, diagnostics: Diagnostic[]): Finding[] {
  const added = new Map<ChangedFile, Set<number>>();
  const findings = new Map<string, Finding>();
  for (const { file, rule, message, lines } of diagnostics) {
    if (!added.has(file)) added.set(file, new Set(file.added.map(({ newLine }) => newLine)));
    const line = lines.findLast((number) => added.get(file)?.has(number));
    const key = `${file.path}\0${rule}\0${message}`;
    if (line === undefined || findings.has(key)) continue;
    const text = `${message.replace(/\.$/, '')} (${name} \`${rule}\`).`;
    findings.set(
      key,
      ruleFinding({ rule: `${name}/${rule}`, severity: 'warning', file: file.path, line, message: text }),
    );
  }
  return [...findings.values()];
}

/** A checker that fails costs its own findings and is named in the summary. */
export async function runCheckers({ files, head }: ChangeSet, { config, signal, log }: Tools) {
  const report = { findings: [] as Finding[], ran: [] as string[], failed: [] as string[] };
  const written = files.filter(({ path, lines, added }) => lines && added.length > 0 && !isFixture(path));
  for (const checker of config.review.checkers ? [OXLINT, RUFF] : []) {
    const own = written.filter(({ path }) => checker.handles(path));
    if (own.length === 0) continue;
    try {
      report.findings = report.findings.concat(toFindings(checker, await checker.check(own, signal, head)));
      report.ran.push(checker.name);
    } catch (error) {
      signal.throwIfAborted();
      log.warn({ checker: checker.name, error: messageOf(error) }, 'A static checker failed');
      report.failed.push(checker.name);
    }
  }
  return report;
}
