import type { AuditEntry } from '@/lib/model/audit/api';
import type { AuditQuery } from '@/lib/model/audit/query';
import { rangeOf } from '@/lib/model/monitoring/time-range';
import { paged, type PagedQuery } from './queries';
import { apiUrl } from './request';

export function auditQuery(filter: AuditQuery): PagedQuery<AuditEntry> {
  return paged('/v1/audit', rangeOf(filter))(filter);
}

export function auditDownloadUrl(filter: AuditQuery): string {
  return apiUrl('/v1/audit/download', filter);
}
