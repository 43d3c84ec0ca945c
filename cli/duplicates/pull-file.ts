import { InputError } from '../../shared/core/errors.ts';
import { refuseBinary } from '../item-file.ts';

const FIELD = /^[ \t]*(CURRENT_PR_NUMBER|Title|Description):(.*)$/i;

/** Only the first line of each name counts: the rest of the file was written by the pull request's author. */
export function parsePullFile(text: string, source: string) {
  refuseBinary(text, source);
  const fields = new Map<string, string>();
  const body: string[] = [];
  for (const line of text.split('\n')) {
    const [, name = '', value = ''] = FIELD.exec(line) ?? [];
    const field = name.toLowerCase();
    if (field && !fields.has(field)) {
      fields.set(field, value.trim());
      if (field === 'description') body.push(value.trim());
    } else if (fields.get('title') === '' && !fields.has('description') && line.trim()) {
      fields.set('title', line.trim());
    } else {
      body.push(line);
    }
  }
  const number = /^#?([1-9]\d{0,8})$/.exec(fields.get('current_pr_number') ?? '')?.[1];
  if (!number)
    throw new InputError(
      `${source} needs a line with the pull request's number, as "CURRENT_PR_NUMBER: 123".`,
    );
  return { number: Number(number), title: fields.get('title') ?? '', body: body.join('\n').trim() };
}
