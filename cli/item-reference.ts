import * as v from 'valibot';
import { InputError } from '../shared/core/errors.ts';
import { RepositoryNameSchema } from '../shared/core/task.ts';

export interface ItemReference {
  repository: string;
  number: number;
}

const SHORT_FORM = /^([^/\s#]+\/[^/\s#]+)#(\d{1,9})$/;
const WEB_ADDRESS = /^https?:\/\/[^/]+\/([^/]+\/[^/]+)\/(?:issues|pull)\/(\d{1,9})(?:[/?#].*)?$/;

/** `owner/name#N` or an item's web address. Its host is not used: requests go only to `GITHUB_API_URL`. */
export function parseItemReference(text: string): ItemReference | undefined {
  const [, repository, number] = SHORT_FORM.exec(text) ?? WEB_ADDRESS.exec(text) ?? [];
  return v.is(RepositoryNameSchema, repository) && Number(number) > 0
    ? { repository, number: Number(number) }
    : undefined;
}

export function requireItemReference(argument: string): ItemReference {
  const reference = parseItemReference(argument);
  if (reference) return reference;
  throw new InputError(`"${argument}" is not an item. Write it as owner/name#N, or give its address.`);
}
