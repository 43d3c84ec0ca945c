/** What is added while trying something out and then forgotten. One finding for each kind in a file. */
import type { DiffLine } from '../../../code/diff.ts';
import { languageOf, type Language } from '../../../code/file-kinds.ts';
import { isFixture, isIllustration, isInTest, type ChangedFile } from '../change-set.ts';
import { plural, ruleFinding, type Finding } from '../finding.ts';

const LEFTOVERS = {
  breakpoint: ['warning', 'This debugging statement was left in.'],
  'focused-test': ['warning', 'This focuses one test, so the others in the file no longer run.'],
  'debug-output': ['suggestion', 'This looks like debug output. Remove it, or use the logger.'],
  'test-address': [
    'warning',
    'This hard-codes a local or test address outside the tests. Read it from the configuration.',
  ],
} as const;
export const LEFTOVER_RULES = Object.keys(LEFTOVERS);

const SCRIPTS: Language[] = ['javascript', 'typescript', 'tsx', 'vue', 'svelte'];

const BREAKPOINTS: [Language[], RegExp][] = [
  [SCRIPTS, /^debugger;?($| \/\/)/],
  [['python'], /^(import i?pdb; ?)?(breakpoint|i?pdb\.set_trace)\(\)/],
  [['ruby'], /^(binding\.(pry|irb)|byebug)$/],
  [['rust'], /^(let [\w ]{1,60}= )?dbg!\(/],
  [['php'], /^(var_dump|dd)\(/],
];
const FOCUSED_TEST = /^((it|test|describe)\.only|fit|fdescribe)\(/;
const PRINT = /^(console\.(log|debug)|print|fmt\.Print(ln|f)|System\.(out|err)\.println|e?println!|puts)[( ]/;
const CONSOLE_LOG = /^console\.log\(/;
const DEBUG_WORDS =
  /^[^"'`]{1,25}["'`]\W{0,4}(DEBUG\b|debug\b(?! [a-z])|(got )?here\W{0,3}\d?["'`]|HERE\b|XXX|asdf|>>>)/;
const PRINTS_ON_PURPOSE =
  /(^|\/)(scripts?|bin|cli|cmd|tools?|bench\w*|evals?|migrations?|seeds?|\.github)\/|(^|[/._-])(cli|main|log\w*|config|build)\.\w+$/i;
const MAX_STRAY_PRINTS = 3;

const TEST_ADDRESS =
  /["'`]((https?|wss?):\/\/(localhost|127\.0\.0\.1|192\.168\.\d+\.\d+|10\.\d+\.\d+\.\d+|[\w-]{1,63}\.ngrok(-free)?\.(io|app))(:\d+)?["'`/]|test\w{0,10}@(example|test)\.\w+["'`])/;
// An address that is a fallback, a comparison or a base for parsing is not where requests go.
const DELIBERATE =
  /\|\||\?\?|[=!]=| or | \? |default|env|fallback|local_?[a-gi-z]|dev|redirect|callback|origin|placeholder|new URL\(|startsWith|includes|e\.g\./i;
const COMMENT = /^(\/\/|\/?\*|#|--|>>>)/;
const MAX_LINE_CHARACTERS = 400;

function report(file: ChangedFile, lines: DiffLine[], rule: keyof typeof LEFTOVERS): Finding[] {
  const [severity, message] = LEFTOVERS[rule];
  const [first] = lines;
  if (!first) return [];
  const more = lines.length > 1 ? ` The file has ${plural(lines.length - 1, 'more line')} like it.` : '';
  return [ruleFinding({ rule, severity, file: file.path, line: first.newLine, message: message + more })];
}

export function findLeftovers(file: ChangedFile): Finding[] {
  const language = languageOf(file.path);
  if (!language || !file.lines || isFixture(file.path)) return [];
  const before = new Set(file.removed.map(({ text }) => text.trim()));
  const added = file.added
    .filter(({ text }) => text.length <= MAX_LINE_CHARACTERS)
    .map((line) => ({ ...line, text: line.text.trim() }))
    .filter(({ text }) => !before.has(text) && !COMMENT.test(text));
  const matching = (pattern: RegExp | undefined) => added.filter(({ text }) => pattern?.test(text));

  if (file.kind === 'test' && SCRIPTS.includes(language))
    return report(file, matching(FOCUSED_TEST), 'focused-test');
  const breakpoints = matching(BREAKPOINTS.find(([languages]) => languages.includes(language))?.[1]);
  const findings = report(file, breakpoints, 'breakpoint');
  if (isIllustration(file)) return findings;

  // A file that printed before, or prints a lot, is meant to.
  const shipped = (pattern: RegExp) => matching(pattern).filter(({ newLine }) => !isInTest(file, newLine));
  const logs = matching(CONSOLE_LOG);
  const allLogs = file.lines.filter((text) => CONSOLE_LOG.test(text.trim()));
  const isTool = PRINTS_ON_PURPOSE.test(file.path) || file.lines[0]?.startsWith('#!');
  const logsAreStray = !isTool && logs.length === allLogs.length && logs.length <= MAX_STRAY_PRINTS;
  const prints = shipped(PRINT).filter(
    ({ text }) => DEBUG_WORDS.test(text) || (logsAreStray && CONSOLE_LOG.test(text)),
  );
  const addresses = isTool ? [] : shipped(TEST_ADDRESS).filter(({ text }) => !DELIBERATE.test(text));
  return [...findings, ...report(file, prints, 'debug-output'), ...report(file, addresses, 'test-address')];
}
