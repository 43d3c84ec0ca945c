import { groupBy } from '../../core/lists.ts';
import { MAX_TEXT_BYTES } from '../checkout.ts';
import { streamBlobs } from '../git-objects.ts';
import type { BlobRecord } from '../indexing/blob-record.ts';
import { FILTER_MASK, keyFilter } from '../indexing/postings.ts';
import { scanText, type ScannedText } from '../indexing/words.ts';
import { noScores, relative, type Search } from './search.ts';

/** The lines from one declaration to the next, or part of them when they are many. */
export interface Passage {
  /** Counted from 1; both ends are included. */
  startLine: number;
  endLine: number;
  /** The line with the best match. */
  bestLine: number;
  score: number;
}

export interface ReadFile {
  content: Buffer;
  /** Those that match the issue, best first. */
  passages: Passage[];
}

const MAX_PASSAGE_LINES = 60;
const TYPICAL_PASSAGE_LINES = 30;
const DECLARATION_WEIGHT = 3;
const KEPT_PASSAGES = 6;

/** Scores passages against one issue. */
function createScorer(search: Search) {
  const emphasised = [...search.emphasised(search.issueTerms)];
  // The issue's terms are numbered, so that counting them needs no map.
  const slotOf = new Map(emphasised.map(([key], slot) => [key, slot]));
  const weights = emphasised.map(
    ([key, weight]) => weight * search.rarityOf(key) * (search.titleTerms.has(key) ? 2 : 1),
  );
  const counts = new Float64Array(weights.length);
  const mayBeAsked = keyFilter(slotOf.keys());

  return (
    { words, lineEnds }: ScannedText,
    startLine: number,
    endLine: number,
    isDeclared: boolean,
  ): Passage => {
    const used: number[] = [];
    let bestLine = startLine;
    let bestWorth = 0;
    for (let line = startLine; line <= endLine; line++) {
      let worth = 0;
      for (let at = lineEnds[line - 2] ?? 0; at < lineEnds[line - 1]!; at++) {
        const { terms } = words[at]!;
        for (let part = 0; part < terms.length; part++) {
          const { key } = terms[part]!;
          const slot = mayBeAsked[key & FILTER_MASK] === 1 ? slotOf.get(key) : undefined;
          if (slot === undefined) continue;
          if (counts[slot] === 0) used.push(slot);
          counts[slot]! += isDeclared && line === startLine ? DECLARATION_WEIGHT : 1;
          worth += weights[slot]!;
        }
      }
      if (worth > bestWorth) [bestLine, bestWorth] = [line, worth];
    }
    const damping = 0.5 + (0.5 * (endLine - startLine + 1)) / TYPICAL_PASSAGE_LINES;
    let score = 0;
    for (const slot of used) {
      score += (weights[slot]! * counts[slot]!) / (counts[slot]! + damping);
      counts[slot] = 0;
    }
    return { startLine, endLine, bestLine, score };
  };
}

export function declarationLines({ declarations }: BlobRecord): Int32Array {
  return declarations.filter((_, at) => at % 2 === 1);
}

/** Reads the shortlisted files, to see where the issue's words stand together. */
export async function readPassages(search: Search, shortlist: readonly number[]) {
  const { checkout, index } = search;
  const scorePassage = createScorer(search);

  function read(file: number, content: Buffer): ReadFile {
    const text = scanText(content);
    const lineCount = text.lineEnds.length;
    const declared = new Set(declarationLines(index.files[file]!.record));
    const passages: Passage[] = [];
    for (let start = 1, line = 1; line <= lineCount; line++) {
      if (line < lineCount && !declared.has(line + 1) && line - start + 1 < MAX_PASSAGE_LINES) continue;
      const passage = scorePassage(text, start, line, declared.has(start));
      if (passage.score > 0) passages.push(passage);
      start = line + 1;
    }
    return { content, passages: passages.sort((a, b) => b.score - a.score).slice(0, KEPT_PASSAGES) };
  }

  const readable = shortlist.filter((file) => index.files[file]!.record.wordCount > 0);
  const byBlob = groupBy(readable, (file) => index.files[file]!.blobId);
  const blobs = streamBlobs(checkout.gitDirectory, [...byBlob.keys()], MAX_TEXT_BYTES, checkout.signal);
  const readFiles = new Map<number, ReadFile>();
  for await (const { blobId, content } of blobs)
    for (const file of byBlob.get(blobId) ?? []) readFiles.set(file, read(file, content));
  const bestPassage = noScores(search);
  for (const [file, { passages }] of readFiles) bestPassage[file] = passages[0]?.score ?? 0;
  return { readFiles, bestPassage: relative(search, bestPassage) };
}
