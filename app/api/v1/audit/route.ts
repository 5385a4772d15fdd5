import { readRoute } from '@/app/api/handler';
import { listAudit } from '@/lib/control/audit/read-audit';
import { auditEntrySchema } from '@/lib/model/audit/api';
import { auditQuerySchema } from '@/lib/model/audit/query';
import { pageSchema } from '@/lib/model/monitoring/logs-api';

// Only for admins: entries name tokens and people, and a publication's row filters hold values from the rows.
export const GET = readRoute(
  { role: 'admin', summary: 'List the audit log', query: auditQuerySchema, answer: pageSchema(auditEntrySchema) },
  ({ store, query }) => listAudit(store, query),
);
