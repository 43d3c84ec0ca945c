import { findSecrets, type Secret } from '../../../text/secrets.ts';
import { isIllustration, type ChangedFile } from '../change-set.ts';
import { byImportance, ruleFinding, type Finding } from '../finding.ts';

const MAX_PER_FILE = 50;
const TEST_HELPERS = /(^|\/)_?test(ing|[-_]?(utils?|helpers?|support|kit|certs?|keys?))?\//i;
// Firebase and Maps keys ship in every client, and Google documents them as public.
const PUBLIC_GOOGLE_KEY =
  /firebase|authDomain|mobilesdk_app_id|GCM_SENDER_ID|maps\.googleapis\.com|android\.geo/i;

/** What the file adds to the scanner's own judgement. */
function confidenceIn(
  file: ChangedFile,
  hit: Secret,
  text: string,
  isClientCode: boolean,
): Secret['confidence'] {
  if (hit.confidence === 'certain')
    return hit.kind === 'Google API key' && isClientCode ? 'possible' : 'certain';
  // In code, a value without quotes is a name.
  return file.kind === 'source' && !/["'` @]/.test(text.charAt(hit.end)) ? 'unlikely' : hit.confidence;
}

function describe(kind: string, isReal: boolean, blocks: boolean): string {
  if (blocks) {
    return `This line adds a credential (${kind}). Revoke it now: it stays in the history even after the line is removed. Then read it from the environment or a secret store.`;
  }
  return `This line ${isReal ? 'holds' : 'may hold'} a credential (${kind}). If it works anywhere and is not meant to be public, revoke it and take it out of the repository.`;
}

/** The numbers of the lines that each range of `text` touches, given ranges in order of their start. */
function lineFinder(text: string) {
  let [position, index] = [0, 0];
  return ({ start, end }: Secret): [number, number] => {
    for (; position < start; position++) if (text[position] === '\n') index++;
    return [index, index + text.slice(start, end).split('\n').length];
  };
}

export interface Credentials {
  findings: Finding[];
  /** To be masked wherever they stand, also where their shape alone would not give them away. */
  values: string[];
}

export async function findCredentials(files: ChangedFile[]): Promise<Credentials> {
  const result: Credentials = { findings: [], values: [] };
  let removedText: string | undefined;
  for (const file of files.filter(({ added }) => added.length > 0)) {
    // A key's header may be unchanged and far above its changed body.
    const scanned = file.lines?.some((line) => line.includes('PRIVATE KEY'))
      ? file.lines.map((text, index) => ({ text, newLine: index + 1 }))
      : file.added;
    const text = scanned.map((line) => line.text).join('\n');
    const hits = findSecrets(text).filter(({ confidence }) => confidence !== 'unlikely');
    if (hits.length === 0) continue;
    for (const { start, end } of hits) result.values.push(text.slice(start, end));

    const addedNumbers = new Set(file.added.map(({ newLine }) => newLine));
    const isShipped = !isIllustration(file) && !TEST_HELPERS.test(file.path) && file.kind !== 'vendored';
    const isClientCode = [file.path, ...(file.lines ?? [])].some((line) => PUBLIC_GOOGLE_KEY.test(line));
    const linesOf = lineFinder(text);
    const byLine = new Map<number, Finding>();
    for (const hit of hits) {
      const line = scanned.slice(...linesOf(hit)).find(({ newLine }) => addedNumbers.has(newLine))?.newLine;
      if (line === undefined || byLine.get(line)?.blocks) continue;
      const verdict = confidenceIn(file, hit, text, isClientCode);
      const isWritten = isShipped && file.lines !== undefined;
      if (verdict === 'unlikely' || (verdict === 'possible' && !isWritten)) continue;
      // One that only moved was in the repository already, so holding this change back protects nothing.
      removedText ??= files.flatMap(({ removed }) => removed.map((gone) => gone.text)).join('\n');
      const isNew = () => !removedText?.includes(longestPart(text.slice(hit.start, hit.end)));
      const blocks = verdict === 'certain' && isShipped && isNew();
      const message = describe(hit.kind, verdict === 'certain', blocks);
      const severity = blocks ? 'critical' : 'warning';
      const finding = ruleFinding({ rule: 'credential', severity, file: file.path, line, message, blocks });
      const other = byLine.get(line);
      if (!other || byImportance(finding, other) < 0) byLine.set(line, finding);
      if (byLine.size >= MAX_PER_FILE) break;
    }
    result.findings.push(...byLine.values());
  }
  return result;
}

/** One line of a value that may span several. The last of the longest, since keys of one type start alike. */
function longestPart(value: string): string {
  return value.split(/\s+/).reduce((best, part) => (part.length >= best.length ? part : best), '');
}
