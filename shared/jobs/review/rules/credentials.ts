import { isTestPath, isVendoredPath, isMachineMade } from '../../../code/file-kinds.ts';
import { findSecrets, likelySecrets, type Secret } from '../../../text/secrets.ts';
import { isIllustration, isInTest, type ChangedFile, type ChangeSet } from '../change-set.ts';
import { byImportance, ruleFinding, type Finding } from '../finding.ts';
import type { Entry } from '../../../review-ledger.ts';

const RULE = 'credential';
const MAX_PER_FILE = 50;
const TEST_HELPERS = /(^|\/)_?test(ing|[-_]?(utils?|helpers?|support|kit|certs?|keys?))?\//i;
// Firebase and Maps keys ship in every client, and Google documents them as public.
const PUBLIC_GOOGLE_KEY =
  /firebase|authDomain|mobilesdk_app_id|GCM_SENDER_ID|maps\.googleapis\.com|android\.geo/i;

interface Hit extends Secret {
  value: string;
  /** One line of the value: the last of the longest, since keys of one type start alike. */
  mark: string;
}

function hitsIn(text: string): Hit[] {
  return likelySecrets(findSecrets(text)).map((secret) => {
    const value = text.slice(secret.start, secret.end);
    const mark = value.split(/\s+/).reduce((best, part) => (part.length >= best.length ? part : best));
    return { ...secret, value, mark };
  });
}

/** Without its NULs, a line in UTF-16 reads as ASCII does. */
function joined(lines: { text: string }[]): string {
  return lines.map(({ text }) => text.replaceAll('\0', '')).join('\n');
}

function ships(file: Pick<ChangedFile, 'path' | 'kind'>): boolean {
  const { path, kind } = file;
  const isTheirs = kind === 'vendored' && isVendoredPath(path);
  return !isIllustration(file) && !isTestPath(path) && !TEST_HELPERS.test(path) && !isTheirs;
}

function describe(kind: string, isCertain: boolean, blocks: boolean): string {
  if (blocks) {
    return `This line adds a credential (${kind}). Revoke it now: it stays in the history even after the line is removed. Then read it from the environment or a secret store.`;
  }
  return `This line ${isCertain ? 'holds' : 'may hold'} a credential (${kind}). If it works anywhere and is not meant to be public, revoke it and take it out of the repository.`;
}

function inFile(file: ChangedFile, isNew: (hit: Hit) => boolean) {
  // A key's header may be unchanged and far above its changed body.
  const scanned = file.lines?.some((line) => line.includes('PRIVATE KEY'))
    ? file.lines.map((text, index) => ({ text, newLine: index + 1 }))
    : file.added;
  const text = joined(scanned);
  const hits = hitsIn(text);
  if (hits.length === 0) return { findings: [], values: [] };
  const added = new Set(file.added.map(({ newLine }) => newLine));
  const isClientCode = [file.path, ...(file.lines ?? [])].some((line) => PUBLIC_GOOGLE_KEY.test(line));
  const byLine = new Map<number, Finding>();
  let [position, index] = [0, 0];
  for (const hit of hits) {
    for (; position < hit.start; position++) if (text[position] === '\n') index++;
    const lines = scanned.slice(index, index + hit.value.split('\n').length);
    const line = lines.find(({ newLine }) => added.has(newLine))?.newLine;
    if (line === undefined || byLine.get(line)?.blocks) continue;
    const isShipped = ships(file) && !isInTest(file, line);
    const isCertain = hit.confidence === 'certain' && !(hit.kind === 'Google API key' && isClientCode);
    // In code, a value without quotes is a name.
    const isName =
      hit.confidence === 'possible' && file.kind === 'source' && !/["'` @]/.test(text.charAt(hit.end));
    if (!isCertain && (!isShipped || isMachineMade(file) || isName)) continue;
    const blocks = isCertain && isShipped && isNew(hit);
    const message = describe(hit.kind, isCertain, blocks);
    const severity = blocks ? 'critical' : 'warning';
    const finding = ruleFinding({ rule: RULE, severity, file: file.path, line, message, blocks });
    const other = byLine.get(line);
    if (!other || byImportance(finding, other) < 0) byLine.set(line, finding);
    if (byLine.size >= MAX_PER_FILE) break;
  }
  return { findings: [...byLine.values()], values: hits.map(({ value }) => value) };
}

/** One that a commit added and a later one removed. It does not block, since no new commit could mend it. */
function inHistory(
  { commitPatches = '', files, isIgnored, kindOf }: ChangeSet,
  isKnown: (path: string) => boolean,
): Finding[] {
  const commits = commitPatches.split(/^From (?=[\da-f]{40})/m).slice(1);
  if (commits.length < 2) return [];
  const findings = new Map<string, Finding>();
  const signed = (patch: string, sign: RegExp) => hitsIn(patch.match(sign)?.join('\n') ?? '');
  // What the change still adds is reported on its line, and what a commit removes or moves is not new.
  const seen = new Set(files.flatMap(({ added }) => hitsIn(joined(added)).map(({ mark }) => mark)));
  for (const mail of commits) {
    const commit = mail.slice(0, mail.search(/\s/));
    for (const { mark } of signed(mail, /(?<=^-).*/gm)) seen.add(mark);
    for (const patch of mail.split(/^diff --git /m).slice(1)) {
      const path = /^\+\+\+ "?b\/([^\t\n"]+)/m.exec(patch)?.[1];
      if (!path || isIgnored(path) || isKnown(path) || !ships({ path, kind: kindOf(path) })) continue;
      const hit = signed(patch, /(?<=^\+).*/gm).find(
        (one) => one.confidence === 'certain' && !seen.has(one.mark),
      );
      if (!hit) continue;
      const message = `Commit ${commit.slice(0, 7)} added a credential (${hit.kind}). A later commit removes it, but it stays in the history. If it works anywhere, revoke it.`;
      findings.set(path, ruleFinding({ rule: RULE, severity: 'warning', file: path, commit, message }));
    }
  }
  return [...findings.values()];
}

/** `values` are to be masked wherever they stand, also where their shape alone would not give them away. */
export function findCredentials(change: ChangeSet, earlier: Entry[]) {
  let removedText: string | undefined;
  // One that only moved was in the repository already, so holding this change back protects nothing.
  const isNew = ({ mark }: Hit) =>
    !(removedText ??= joined(change.files.flatMap(({ removed }) => removed))).includes(mark);
  const results = change.files.filter(({ added }) => added.length > 0).map((file) => inFile(file, isNew));
  const wasReported = (path: string) =>
    earlier.some(({ rule, file, line }) => rule === RULE && file === path && line);
  return {
    findings: [...results.flatMap(({ findings }) => findings), ...inHistory(change, wasReported)],
    values: results.flatMap(({ values }) => values),
  };
}
