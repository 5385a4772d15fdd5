import type { inferParserType } from 'nuqs/server';
import { HISTORY_VIEW } from '@/components/monitoring/range-view';
import { parseAsChoice, parseAsText } from '@/components/shell/url-text';
import { SUBJECT_KINDS, type AuditQuery } from '@/lib/model/audit/query';
import { HISTORY_RANGES } from '@/lib/model/monitoring/history-api';
import { rangeOf, rangeParams } from '@/lib/model/monitoring/time-range';

/** The filter's place in the URL, for both the server's first paint and the browser. */
export const AUDIT_VIEW = {
  search: parseAsText,
  kind: parseAsChoice(SUBJECT_KINDS),
  actor: parseAsText,
  subject: parseAsText,
  ...HISTORY_VIEW,
  range: parseAsChoice(HISTORY_RANGES),
};
export type AuditView = inferParserType<typeof AUDIT_VIEW>;

export function auditFilter({ search, kind, actor, subject, range, from, to }: AuditView): AuditQuery {
  const times = rangeParams(rangeOf({ range: range ?? undefined, from, to }));
  return { search: search.trim(), kind: kind ?? undefined, actor, subject, ...times };
}
