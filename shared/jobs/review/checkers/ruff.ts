import type { Diagnostic as RuffDiagnostic, Workspace } from '@astral-sh/ruff-wasm-nodejs';
import type { Checkout } from '../../../code/checkout.ts';
import { leaveWasmUnoptimised } from '../../../core/wasm.ts';
import { joinLines, mentions, textBefore, type ChangedFile } from '../change-set.ts';
import type { Checker, Diagnostic } from './checker.ts';

// Faults in any code base. Rules of taste are for the repository's own linter.
const SETTINGS = {
  'target-version': 'py314',
  lint: { select: 'F50 F52 F60 F63 F70 F821 F823 B002 B006 B012 B016 B020 B025 PLE1142'.split(' ') },
};

let loading: Promise<Workspace> | undefined;

async function lint(files: ChangedFile[], textOf: (file: ChangedFile) => string): Promise<Diagnostic[]> {
  if (!loading) leaveWasmUnoptimised();
  loading ??= import('@astral-sh/ruff-wasm-nodejs').then(
    (ruff) => new ruff.Workspace(SETTINGS, ruff.PositionEncoding.Utf16),
  );
  const workspace = await loading;
  try {
    return files.flatMap((file) =>
      (workspace.check(textOf(file)) as RuffDiagnostic[]).flatMap(({ code, message, start_location }) =>
        // A syntax error has no rule's code, and may be a template or Python 2.
        code && /^[A-Z]+\d+$/.test(code) ? [{ file, rule: code, message, lines: [start_location.row] }] : [],
      ),
    );
  } catch (error) {
    // A trap leaves the workspace borrowed for good.
    loading = undefined;
    throw error;
  }
}

/** Lines that put a name among the builtins, or tell a linter that something does. */
const ADDS_BUILTIN = String.raw`^\s*(additional-)?builtins\b.*=|setattr\(builtins|gettext\.install\(`;

/** Leaves out undefined names that the project supplies at run time. */
async function check(files: ChangedFile[], _signal: AbortSignal, head: Checkout): Promise<Diagnostic[]> {
  const found = await lint(files, ({ lines = [] }) => joinLines(lines));
  const undefinedNames = found.filter(({ rule }) => rule === 'F821');
  if (undefinedNames.length === 0) return found;
  const before = await lint(
    [...new Set(undefinedNames.map(({ file }) => file))],
    (file) => textBefore(file) ?? '',
  );
  const extensions = ['py', 'toml', 'cfg', 'ini', 'flake8'];
  const { matches } = await head.grep({ pattern: ADDS_BUILTIN, isRegex: true, extensions });
  const declared = matches.map(({ text }) => text.replace('gettext.install', '_')).join('\n');
  return found.filter(
    ({ file, rule, message }) =>
      rule !== 'F821' ||
      !(
        before.some((old) => old.file === file && old.message === message) ||
        mentions(declared, message.split('`')[1] ?? message)
      ),
  );
}

export const RUFF: Checker = { name: 'Ruff', handles: (path) => path.endsWith('.py'), check };
