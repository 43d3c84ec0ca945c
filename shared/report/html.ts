import { getOrInsert } from '../core/lists.ts';
import { INVISIBLE } from '../text/visible.ts';

/** Markup that our own templates made. Any other value is escaped where it is put in. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

export type Content = Markup | string | number | false | undefined | Content[];

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join('');
  if (content === false || content === undefined) return '';
  return String(content)
    .replace(INVISIBLE, '')
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

const compacted = new WeakMap<TemplateStringsArray, string[]>();

export function html(template: TemplateStringsArray, ...contents: Content[]): Markup {
  // The indentation of a row's template would otherwise be most of a large page.
  const parts = getOrInsert(compacted, template, () =>
    template.map((part) => part.replace(/\s*\n\s*/g, '\n')),
  );
  return new Markup(parts.map((part, index) => part + sourceOf(contents[index])).join(''));
}
