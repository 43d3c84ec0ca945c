/** The inside of one line, for `safe-markdown.ts`. What would act on GitHub is shown as code, where it cannot. */

/** Invisible, and enough to stop a bot that reads raw text without regard to code. */
const WORD_JOINER = '\u2060';
/** GitHub's parser stops counting backticks at 80. */
const MAX_BACKTICKS = 40;

function disarmCode(code: string): string {
  return code
    .replace(/`+/g, (run) => run.slice(0, MAX_BACKTICKS))
    .replace(/<!--(?=\s{0,20}repokeeper)/gi, `<!${WORD_JOINER}--`);
}

function backticksAround(code: string, minimum: number): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(minimum, longest + 1));
}

export function wrapInBackticks(text: string): string {
  if (text.trim() === '') return text;
  const code = disarmCode(text);
  const backticks = backticksAround(code, 1);
  const padding = /^`|`$/.test(code) ? ' ' : '';
  return backticks + padding + code + padding + backticks;
}

/** In a table a pipe ends the cell even inside code, so it is kept out of the code. */
export function wrapOutsidePipes(text: string, wrap: (part: string) => string): string {
  return text.split('|').map(wrap).join('\\|');
}

export function wrapInFence(text: string, language: string): string {
  const code = disarmCode(text).replace(/^([ \t]{0,3})(?=\/[a-z][\w-]*(?:\s|$))/gim, `$1${WORD_JOINER}`);
  const fence = backticksAround(code, 3);
  return `${fence}${/^[\w#+.-]{1,30}$/.test(language) ? language : ''}\n${code}\n${fence}`;
}

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map((pattern) => pattern.source).join('|'), 'gi');
}

const ESCAPED = /(?<kept>\\[\\`[\]|$*_~]|&(?:lt|gt|amp);)/;
const CODE = /(?<!`)(?<ticks>`{1,10})(?<code>[^`].*?)(?<!`)\k<ticks>(?!`)/;
const LINK =
  /(?<image>!?)\[(?<label>[^[\]]{0,300})\]\((?<target>(?:[^\s()[]|\([^\s()[]{0,100}\)){0,2000})(?: "[^"[]{0,200}")?\)/;
const LINKS_OUTSIDE_CODE = anyOf(ESCAPED, CODE, LINK);
const TOKEN = anyOf(
  ESCAPED,
  CODE,
  LINK,
  /(?<url>(?:\b[a-z]{0,20}:\/\/|:\/\/|www\.)(?:[^\s<>`]*[\w/=#-])?)/,
  // Mentions, e-mail addresses, references into other repositories, and commands for bots.
  /(?<active>(?:\b\w[\w.+-]{0,63})?@(?:[\w./-]*\w)?|\b\w[\w./-]{0,140}#\d+|(?<=^[ \t>]{0,40})\/[a-z][\w./-]*|\B\/repokeeper\b)/,
  /(?<reference>(?:#|\bGH-)\d+)/,
  /(?<brackets>\[[a-z\d ]{0,40}\](?![([:]))/,
  /(?<markup>[\\`<[\]|$*]|~+|(?<![a-z\d])_|_(?![a-z\d])|&(?=#|\w{1,40};))/,
);

const ACTING_KEYWORD = /(?:clos(?:e[sd]?)|fix(?:e[sd])?|resolve[sd]?|duplicate\s+of)[\W_]*$/i;
/** Not the whole repository: anyone can upload an attachment under its address. */
const REPOSITORY_PAGE = /^(?:\/(?:blob|tree|commit|compare|issues|pull|discussions)\/[\w./#%+-]*)?$/;
const ENTITIES: Record<string, string> = { '<': '&lt;', '&': '&amp;' };

/** Takes our escapes back, for a reader of the raw text such as a coding agent. The result must never be posted. */
export function withoutEscapes(markdown: string): string {
  return markdown.replace(/\\([\\`[\]|$*_~])|(`+)[^]*?\2|&(?:lt|amp);/g, (token, escaped?: string) => {
    return escaped ?? Object.keys(ENTITIES).find((character) => ENTITIES[character] === token) ?? token;
  });
}

function isInRepository(url: string, repositoryUrl: string | undefined): boolean {
  if (!repositoryUrl || !url.startsWith(repositoryUrl)) return false;
  const path = url.slice(repositoryUrl.length);
  return REPOSITORY_PAGE.test(path) && !/(?:\.|%2e){2}/i.test(path);
}

type Groups = Record<string, string | undefined>;

interface InlineOptions {
  repositoryUrl?: string;
  /** Emphasis is shown as typed, and the result may stand in a table cell. */
  isPlain?: boolean;
}

function renderToken(match: RegExpExecArray, options: InlineOptions): string {
  const { code, image, label, target = '', url, active, reference, markup }: Groups = match.groups ?? {};
  const [token] = match;
  const asCode = (text: string) =>
    options.isPlain ? wrapOutsidePipes(text, wrapInBackticks) : wrapInBackticks(text);
  const wouldAct = () => ACTING_KEYWORD.test(match.input.slice(Math.max(0, match.index - 40), match.index));

  if (code !== undefined) return asCode(code.replace(/^ (.*) $/, '$1'));
  if (active !== undefined) return asCode(token);
  if (reference !== undefined) return wouldAct() ? asCode(token) : token;
  if (label !== undefined) {
    if (image || wouldAct() || !isInRepository(target, options.repositoryUrl)) return asCode(token);
    return `[${safeInline(label, { isPlain: true })}](${target})`;
  }
  if (url !== undefined) {
    // GitHub's own link runs on to the next space, over any backtick on the way.
    const standsAlone = /^[.,;:!?)]{0,3}(?:\s|$)/.test(match.input.slice(match.index + token.length));
    return standsAlone && !wouldAct() && isInRepository(url, options.repositoryUrl) ? token : asCode(token);
  }
  if (markup === undefined || (!options.isPlain && /^(?:[*_]|~~?)$/.test(markup))) return token;
  return ENTITIES[markup] ?? markup.replace(/./g, '\\$&');
}

export function safeInline(line: string, options: InlineOptions): string {
  // First, since what stood on both sides of a dropped link may join into something new.
  const text = line.replace(LINKS_OUTSIDE_CODE, (token, ...rest) => {
    const { image, label, target = '' } = rest.at(-1) as Groups;
    return label !== undefined && (image || !isInRepository(target, options.repositoryUrl)) ? label : token;
  });
  const parts: string[] = [];
  let position = 0;
  for (const match of text.matchAll(TOKEN)) {
    const rendered = renderToken(match, options);
    const gap = text.slice(position, match.index);
    // Two code spans that touch would read as one run of backticks.
    const touches = gap === '' && rendered.startsWith('`') && parts.at(-1)?.endsWith('`');
    parts.push(touches ? ' ' : gap, rendered);
    position = match.index + match[0].length;
  }
  return parts.join('') + text.slice(position);
}
