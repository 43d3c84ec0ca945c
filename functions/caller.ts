import { OAuth2Client } from 'google-auth-library';
import { messageOf } from '../shared/core/errors.ts';
import type { JobSettings } from './settings.ts';

/**
 * Gives a function that says why a caller is refused, or undefined for the queue and the scheduler.
 * IAM already guards the job function. This keeps it closed if someone makes the service public by mistake.
 */
export function callerCheck(settings: JobSettings) {
  const certsUrl = settings.REPOKEEPER_OIDC_CERTS_URL;
  const verifier = new OAuth2Client(
    certsUrl ? { endpoints: { oauth2FederatedSignonPemCertsUrl: certsUrl } } : {},
  );
  const accounts = [settings.REPOKEEPER_INVOKER_ACCOUNT, settings.REPOKEEPER_SCHEDULER_ACCOUNT];
  return async (authorization: string | undefined): Promise<string | undefined> => {
    const idToken = authorization?.match(/^Bearer (\S+)$/i)?.[1];
    if (!idToken) return 'No bearer token';
    try {
      const ticket = await verifier.verifyIdToken({ idToken, audience: settings.REPOKEEPER_JOB_URL });
      const { email, email_verified } = ticket.getPayload() ?? {};
      if (!email || !email_verified) return 'The token has no verified email address';
      return accounts.includes(email) ? undefined : `${email} is not the queue's or the scheduler's account`;
    } catch (error) {
      // After a colon the library quotes the token, which must stay out of the log.
      return messageOf(error).replace(/:.*/s, '');
    }
  };
}
