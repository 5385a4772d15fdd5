import type { Metadata } from 'next';
import { createLoader } from 'nuqs/server';
import type { ReactNode } from 'react';
import { requireAccess, type RouteProps } from '@/app/page-access';
import { Prefetched, seedFirstPage } from '@/app/prefetched';
import { AdminsOnly } from '@/components/access/admins-only';
import { AuditScreen } from '@/components/audit/audit-screen';
import { AUDIT_VIEW, auditFilter } from '@/components/audit/audit-view';
import { auditQuery } from '@/lib/client/audit';
import { listAudit } from '@/lib/control/audit/read-audit';
import { hasRole } from '@/lib/model/access/roles';

export const metadata: Metadata = { title: 'Audit log' };

const loadView = createLoader(AUDIT_VIEW);

export default async function AuditPage({ searchParams }: RouteProps): Promise<ReactNode> {
  const { store, actor } = await requireAccess();
  if (!hasRole(actor, 'admin')) return <AdminsOnly actor={actor} deed="read the audit log" />;
  const filter = auditFilter(await loadView(searchParams));
  return (
    <Prefetched seeds={[seedFirstPage(auditQuery(filter), await listAudit(store, filter))]}>
      <AuditScreen />
    </Prefetched>
  );
}
