import { DeferredError, GoneError, messageOf } from '../core/errors.ts';
import { digest } from '../core/hash.ts';
import { textDigest } from '../core/item-record.ts';
import { isIgnored } from '../core/subject.ts';
import { WHOLE_REPOSITORY } from '../core/task.ts';
import type { Job, ReadContext, Skip } from '../job.ts';

/** One reading of an item by one job. */
export type ItemReading = {
  context: ReadContext;
  fingerprint: string;
  title: string;
  text?: string;
  author: string | undefined;
} & ({ subject: object } | { subject?: undefined; failure: unknown });

export function isSkip(value: object): value is Skip {
  return 'skip' in value;
}

async function readSubject(job: Job, context: ReadContext): Promise<ItemReading | Skip> {
  const { task, config, record, forced, github } = context;
  if (github.isArchived) throw new GoneError(`${github.fullName} is archived.`);
  const item = task.number === WHOLE_REPOSITORY ? undefined : await context.item();
  if (item?.isLocked) throw new GoneError(`${github.fullName}#${item.number} is locked.`);
  if (item && task.job !== 'commands' && !forced) {
    if (record?.ignored) return { skip: 'A maintainer asked Repokeeper to leave it alone.' };
    if (isIgnored(item, config.ignore)) {
      return { skip: 'The configuration ignores it.' };
    }
  }
  const subject = await job.read(context);
  if (isSkip(subject)) return subject;
  // With the mode and the model in it, a shadow or evidence-only run never stops a later real one.
  const fingerprint = digest(
    job.fingerprint(subject),
    record?.requests?.[task.job],
    config.mode,
    context.hasModel,
  );
  return {
    context,
    subject,
    fingerprint,
    title: item?.title ?? '',
    text: item && textDigest(item),
    author: item?.author.login,
  };
}

/** A read that fails for no passing reason still gets a fingerprint, so that its attempts are counted like any other's. */
export async function readItem(job: Job, context: ReadContext): Promise<ItemReading | Skip> {
  try {
    return await readSubject(job, context);
  } catch (failure) {
    if (failure instanceof DeferredError || failure instanceof GoneError) throw failure;
    const fingerprint = digest(
      'unreadable',
      messageOf(failure),
      context.record?.requests?.[context.task.job],
    );
    return { context, failure, fingerprint, title: '', author: undefined };
  }
}
