'use client';

import { useInfiniteQuery } from '@tanstack/react-query';
import { ClipboardList, Download, SearchX } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { RangeBar } from '@/components/monitoring/range/range-text';
import { Page, PageHeader } from '@/components/shell/page-layout';
import { StaleNotice } from '@/components/status/stale-notice';
import { Button, DownloadLink } from '@/components/ui/button';
import { Card, CardFooter } from '@/components/ui/card';
import { EmptyState } from '@/components/ui/empty-state';
import { Skeleton } from '@/components/ui/skeleton';
import { auditDownloadUrl, auditQuery } from '@/lib/client/audit';
import { AUDIT_LIMITS } from '@/lib/model/audit/limits';
import { formatCountOf } from '@/lib/model/format';
import { rangeOf } from '@/lib/model/monitoring/time-range';
import { AuditFilters } from './audit-filters';
import { AuditList } from './audit-list';
import { AUDIT_VIEW, auditFilter, type AuditView } from './audit-view';

export function AuditScreen(): ReactNode {
  const [view, setView] = useQueryStates(AUDIT_VIEW);
  const filter = auditFilter(view);
  const query = useInfiniteQuery(auditQuery(filter));
  const entries = query.data?.pages.flatMap((page) => page.entries);
  const picked = rangeOf({ from: view.from, to: view.to });
  const narrow = (change: Partial<AuditView>): void =>
    void setView(change, { history: 'search' in change ? 'replace' : 'push' });

  const empty = Object.values(filter).some(Boolean) ? (
    <EmptyState
      icon={<SearchX />}
      title="No entries match"
      className="py-20"
      action={<Button onClick={() => void setView(null, { history: 'push' })}>Clear filters</Button>}
    >
      None fits all of the filters.
    </EmptyState>
  ) : (
    <EmptyState icon={<ClipboardList />} title="No entries yet" className="py-20">
      Each change and each sign-in will be listed here, with who made it.
    </EmptyState>
  );

  return (
    <Page>
      <PageHeader
        title="Audit log"
        description={`Who changed what, and who signed in. Entries are kept for ${AUDIT_LIMITS.years} years, and cannot be edited.`}
        actions={
          <DownloadLink href={auditDownloadUrl(filter)} icon={<Download />}>
            Download
          </DownloadLink>
        }
      />
      <StaleNotice query={query} />
      <div className="grid grid-cols-1 gap-3">
        <AuditFilters view={view} entries={entries ?? []} onChange={narrow} />
        <Card className="empty:hidden">
          {picked && (
            <RangeBar range={picked}>
              <Button size="sm" onClick={() => narrow({ from: null, to: null, range: null })}>
                Show any time
              </Button>
            </RangeBar>
          )}
          {query.isPending && <Skeleton className="m-4 h-40" />}
          {entries?.length === 0 && empty}
          {entries && entries.length > 0 && (
            <>
              <AuditList entries={entries} onNarrow={narrow} />
              <CardFooter className="min-h-11 py-2">
                <p className="text-faint mr-auto text-xs">
                  {query.hasNextPage && 'The latest '}
                  {formatCountOf(entries.length, 'entry', 'entries')}
                </p>
                {query.hasNextPage && (
                  <Button size="sm" loading={query.isFetchingNextPage} onClick={() => void query.fetchNextPage()}>
                    Show older entries
                  </Button>
                )}
              </CardFooter>
            </>
          )}
        </Card>
      </div>
    </Page>
  );
}
