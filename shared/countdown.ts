export const NOTICE_KINDS = ['auto-close', 'needs-info', 'stale'] as const;

/** A comment that starts the countdown to a close. Triage posts the first two kinds; the stale job counts from all three. */
export interface Notice {
  kind: (typeof NOTICE_KINDS)[number];
  /** Tells one round from the next. */
  id: string;
  /** The closing day it announced, as `2027-01-31`. Nothing closes earlier, whatever the configuration becomes. */
  closesOn?: string;
}

export function noticeKey({ kind, id, closesOn }: Notice): string {
  return closesOn ? `${kind}/${id}/${closesOn}` : `${kind}/${id}`;
}

export function parseNoticeKey(key: string): Notice | undefined {
  const [name, id, closesOn] = key.split('/');
  const kind = NOTICE_KINDS.find((candidate) => candidate === name);
  return kind && id ? { kind, id, closesOn } : undefined;
}
