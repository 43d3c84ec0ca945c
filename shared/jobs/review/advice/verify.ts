/** A second look, with the read tools, at findings that would go on their lines and rest on code not shown. */
import type { Checkout } from '../../../code/checkout.ts';
import { splitLines } from '../../../code/excerpts.ts';
import { codeTools } from '../../../code/tools.ts';
import type { StageInput } from '../../../core/ports.ts';
import { globMatcher } from '../../../text/globs.ts';
import { renderLines, type FileView } from './file-view.ts';
import type { Candidate, Drop } from './filter.ts';
import { describe, guidanceFor, sections, type Background } from './prompts.ts';
import type { Verdict } from './stages.ts';

const LINES_AROUND = 10;
const MAX_MATCHES = 300;

/** The head without its ignored paths, and masked before a tool can cut a credential in two. */
function readableCheckout(head: Checkout, { config, redactor }: Background): Checkout {
  const isIgnored = globMatcher(config.ignorePaths);
  async function readTexts(paths: readonly string[]): Promise<Map<string, string>> {
    const texts = await head.readTexts(paths.filter((path) => !isIgnored(path)));
    return new Map([...texts].map(([path, text]) => [path, redactor.mask(text)]));
  }
  return {
    ...head,
    readTexts,
    readText: async (path) => (await readTexts([path])).get(path),
    async grep(query) {
      const found = await head.grep({ ...query, maxMatches: MAX_MATCHES });
      const texts = await readTexts([...new Set(found.matches.map(({ path }) => path))]);
      const lines = new Map([...texts].map(([path, text]) => [path, splitLines(text)]));
      const matches = found.matches
        .filter(({ path }) => lines.has(path))
        .map((match) => ({ ...match, text: lines.get(match.path)?.[match.line - 1] ?? '' }));
      return { ...found, matches };
    },
  };
}

export function verifyInput(
  findings: Candidate[],
  views: FileView[],
  head: Checkout,
  background: Background,
): StageInput<Verdict> {
  const involved = views.filter(({ file }) => findings.some((finding) => finding.file === file.path));
  const code = involved.map((view) => {
    const own = findings.filter(({ file }) => file === view.file.path);
    const near = view.lines
      .map((_, index) => index + 1)
      .filter((number) => own.some(({ line }) => Math.abs(line - number) <= LINES_AROUND));
    return `File ${view.file.path}\n${renderLines(view, near)}`;
  });
  return {
    untrusted: sections(background, {
      pull_request: [background.title],
      code,
      findings: findings.map((finding, index) => {
        const objection = finding.objection ? `\nA search by name suggests that ${finding.objection}.` : '';
        return `id ${index + 1} (${finding.severity}): ${describe(finding)}${objection}`;
      }),
    }),
    guidance: guidanceFor(
      involved.map(({ file }) => file.path),
      background,
    ),
    tools: codeTools(readableCheckout(head, background)),
  };
}

export function applyVerdict(findings: Candidate[], { refuted, revised }: Verdict, drop: Drop) {
  return findings.flatMap<Candidate>((finding, index) => {
    const refutation = refuted?.find(({ id }) => id === index + 1);
    const revision = revised?.find(({ id }) => id === index + 1);
    const { confidence = finding.confidence, severity = finding.severity, message } = revision ?? {};
    // The proposed code was written for the message that is being replaced.
    const corrected = message ? { message, suggestion: undefined, isCommittable: false } : {};
    if (refutation) return drop(finding, `refuted: ${refutation.reason}`);
    return { ...finding, confidence, severity, isProven: revision !== undefined, ...corrected };
  });
}
