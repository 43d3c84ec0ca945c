import { failed, ok, warning, type Finding } from '../shared/core/check.ts';
import { APP_MANIFEST } from './manifest-flow.ts';

/** Permissions and events that only the review's check run needs. */
const OPTIONAL = ['checks', 'merge_queues', 'merge_group'];
const LEVELS = ['read', 'write', 'admin'];

/** What an App asks for, or what one installation has accepted. */
interface Grants {
  permissions: Record<string, string | undefined>;
  events: string[];
}

export function compareWithManifest({ permissions, events }: Grants, fix: string): Finding {
  const needed = APP_MANIFEST.default_permissions;
  const rank = (level: string | undefined) => LEVELS.indexOf(level ?? '');
  const short = Object.keys(needed).filter((name) => rank(permissions[name]) < rank(needed[name]));
  const unheard = APP_MANIFEST.default_events.filter((event) => !events.includes(event));
  const lacks = [
    ...short.map((name) => `permission ${name}: ${needed[name]}`),
    ...unheard.map((event) => `event ${event}`),
  ];
  if (lacks.length > 0) {
    const stillWorks = [...short, ...unheard].every((name) => OPTIONAL.includes(name));
    return (stillWorks ? warning : failed)(`lacks ${lacks.join(', ')}. ${fix}`);
  }
  const spare = Object.keys(permissions).filter((name) => rank(permissions[name]) > rank(needed[name]));
  if (spare.length === 0) return ok('has the permissions and events it needs');
  return warning(
    `may do more than it needs to: ${spare.map((name) => `${name}: ${permissions[name]}`).join(', ')}`,
  );
}
