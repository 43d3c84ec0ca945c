import { admit } from '../admit.ts';
import { DeferredError, GoneError, messageOf } from '../core/errors.ts';
import { digest } from '../core/hash.ts';
import type { Item } from '../core/subject.ts';
import { WHOLE_REPOSITORY } from '../core/task.ts';
import { isSkip, type Admission, type Job, type ReadContext, type Skip } from '../job.ts';

/** One reading of an item by one job. */
export type ItemReading = Admission & {
  context: ReadContext;
  fingerprint: string;
  /** Unset for a job on the whole repository, and after a failed read. */
  item?: Item;
} & ({ subject: object } | { subject?: undefined; failure: unknown });

async function readSubject(job: Job, context: ReadContext): Promise<ItemReading | Skip> {
  const { task, config, record } = context;
  const admission = await admit(context);
  if (isSkip(admission)) return admission;
  const subject = await job.read(context);
  if (isSkip(subject)) return subject;
  const item = task.number === WHOLE_REPOSITORY ? undefined : await context.item();
  // With the mode and the model in it, a shadow or evidence-only run never stops a later real one.
  const fingerprint = digest(
    job.fingerprint(subject),
    record?.requests?.[task.job],
    config.mode,
    context.hasModel,
  );
  // A full run sets the check too, so a run for the check alone does not follow it. The reverse does.
  const { scope } = admission;
  const isCovered = scope === 'check' && context.previous.finished?.fingerprint === fingerprint;
  return {
    scope,
    context,
    subject,
    fingerprint: scope === 'full' || isCovered ? fingerprint : digest(scope, fingerprint),
    item,
  };
}

/** A read that fails permanently still gets a fingerprint, so that its attempts are counted. */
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
    return { scope: 'full', context, failure, fingerprint };
  }
}
