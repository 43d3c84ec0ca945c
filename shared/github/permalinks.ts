import { codeSpan } from './safe-markdown.ts';

export interface Place {
  path: string;
  line?: number;
  end_line?: number;
}

/** The address of a file, or of some of its lines, at one commit. */
export function permalink(
  repositoryUrl: string,
  commit: string,
  { path, line, end_line: end }: Place,
): string {
  const encode = (part: string) => encodeURIComponent(part).replaceAll('(', '%28').replaceAll(')', '%29');
  const file = `${repositoryUrl}/blob/${commit}/${path.split('/').map(encode).join('/')}`;
  if (!line) return file;
  // GitHub renders Markdown, and a rendered page has no lines to point at.
  const view = /\.(mdx?|markdown|rst|adoc)$/i.test(path) ? '?plain=1' : '';
  return `${file}${view}#L${line}${end && end > line ? `-L${end}` : ''}`;
}

/** A Markdown link, or only the name for a repository that has no address. */
export function linkTo(repositoryUrl: string | undefined, commit: string | null, place: Place): string {
  const name = codeSpan(place.line ? `${place.path}:${place.line}` : place.path);
  return repositoryUrl && commit ? `[${name}](${permalink(repositoryUrl, commit, place)})` : name;
}
