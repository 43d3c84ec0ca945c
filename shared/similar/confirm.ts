/** Asks the model which of the best candidates are the same thing. */
import * as v from 'valibot';
import { shortenReport } from '../code/shorten-report.ts';
import { InputError } from '../core/errors.ts';
import type { Model, ModelTool } from '../core/ports.ts';
import { dayOf } from '../core/time.ts';
import type { Item } from '../core/subject.ts';
import type { Repository } from '../github/repository.ts';
import { MAX_SEARCH_RESULTS, searchItems, searchWords } from '../github/search.ts';
import { maskSecrets } from '../text/secrets.ts';
import type { Entry, ItemKind } from './entry.ts';

const MAX_CANDIDATE_CHARACTERS = 900;
const MAX_SEARCHED_CHARACTERS = 300;
/** GitHub allows an installation 30 searches a minute. */
const MAX_SEARCHES = 6;

const REPLY_NOTE =
  'Its author was told that it may be a duplicate, and wrote the author_reply. If that disagrees or names a difference, no candidate is a `duplicate`.';

const AnswerSchema = v.object({
  verdicts: v.array(
    v.object({
      number: v.pipe(v.number(), v.integer()),
      reason: v.string(),
      verdict: v.picklist(['duplicate', 'related', 'unrelated']),
    }),
  ),
});
const STAGE = { skill: new URL('SKILL.md', import.meta.url), schema: AnswerSchema };

const wholeNumber = (least: number, most: number) =>
  v.pipe(v.number(), v.integer(), v.minValue(least), v.maxValue(most));
const SearchSchema = v.object({
  query: v.pipe(v.string(), v.description('A few words, all of which must occur. Qualifiers are ignored.')),
  limit: v.optional(wholeNumber(1, 30), 10),
  offset: v.optional(wholeNumber(0, MAX_SEARCH_RESULTS - 1), 0),
});

export interface Verdict {
  entry: Entry;
  verdict: 'duplicate' | 'related';
  reason: string;
}

interface PullSearch {
  github: Repository;
  /** Of what a search found, those that may be named. */
  admit: (found: Item[]) => Promise<Entry[]>;
}

export interface Question {
  kind: ItemKind;
  query: Entry;
  candidates: Entry[];
  guidance: string;
  /** What the author wrote after our notice. */
  reply?: string | undefined;
  /** Lets the model look for more pull requests. */
  search?: PullSearch;
}

function describe(entry: Entry, maxCharacters: number): string {
  const { number, title, text, base, closes, change } = entry;
  const files = change?.files.map(({ path, additions, deletions, hunks }) => {
    const places = hunks.length > 0 ? ` near line ${hunks.map(([start]) => start).join(', ')}` : '';
    return `  ${path} (+${additions} -${deletions})${places}`;
  });
  const unlisted = (change?.fileCount ?? 0) - (files?.length ?? 0);
  return [
    `#${number}: ${title}`,
    `Opened ${dayOf(entry.createdAtMs)}, ${entry.state === 'open' ? 'still open' : 'now closed'}${base ? `, against ${base}` : ''}.`,
    closes.length > 0 && `Says it closes ${closes.map((issue) => `#${issue}`).join(', ')}.`,
    text.length > maxCharacters ? `${text.slice(0, maxCharacters)}…` : text,
    files?.length && `Changed files:\n${files.join('\n')}${unlisted > 0 ? `\n  and ${unlisted} more` : ''}`,
    change?.sample && `First changed lines of ${change.sample}`,
  ]
    .filter(Boolean)
    .join('\n');
}

function searchTool({ github, admit }: PullSearch, shown: Map<number, Entry>) {
  let searches = 0;
  const tool: ModelTool<v.InferOutput<typeof SearchSchema>> = {
    name: 'github-pr-search',
    description: "Searches this repository's earlier open pull requests by title, description and comments.",
    parameters: SearchSchema,
    async run({ query: text, limit, offset }) {
      if (searchWords(text).length === 0) throw new InputError('Give some words to search for.');
      if (++searches > MAX_SEARCHES) throw new InputError('No searches are left. Answer with what you have.');
      const items = await searchItems(github, { scope: 'open-pulls', text, limit, offset });
      if (!items) throw new InputError('GitHub refused that search. Answer with what you have.');
      const found = await admit(items);
      for (const entry of found) shown.set(entry.number, entry);
      return found.map((entry) => describe(entry, MAX_SEARCHED_CHARACTERS)).join('\n\n') || 'Nothing found.';
    },
  };
  return tool;
}

/** In the order they were shown. A verdict on anything that was not shown is dropped. */
export async function confirm(model: Model, question: Question): Promise<Verdict[]> {
  const { kind, query, candidates, guidance, search, reply } = question;
  const shown = new Map(candidates.map((entry) => [entry.number, entry]));
  const { verdicts } = await model.run(STAGE, {
    facts: `The new item and its ${candidates.length} candidates are ${kind === 'pulls' ? 'pull requests' : 'issues'}.${reply ? ` ${REPLY_NOTE}` : ''}`,
    guidance: guidance || undefined,
    // A section each, so that one item's text cannot pose as another item.
    untrusted: {
      new_item: describe(query, Infinity),
      ...(reply && { author_reply: shortenReport(maskSecrets(reply), MAX_CANDIDATE_CHARACTERS) }),
      ...Object.fromEntries(
        candidates.map((entry) => [`candidate_${entry.number}`, describe(entry, MAX_CANDIDATE_CHARACTERS)]),
      ),
    },
    tools: search ? [searchTool(search, shown)] : [],
  });
  return [...shown.values()].flatMap((entry) => {
    const { verdict = 'unrelated', reason = '' } =
      verdicts.findLast(({ number }) => number === entry.number) ?? {};
    return verdict === 'unrelated' ? [] : { entry, verdict, reason };
  });
}
