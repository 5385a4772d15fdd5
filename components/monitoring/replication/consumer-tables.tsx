import { useState, type ReactNode } from 'react';
import { StateBadge } from '@/components/status/state-badge';
import { TableLabel } from '@/components/status/table-label';
import { RelativeTime } from '@/components/status/time';
import { describeCounts } from '@/components/tables/table-counts';
import { Pagination } from '@/components/ui/pagination';
import { Cell, HeadCell, Row, Table, TableHead } from '@/components/ui/table';
import type { ConsumerTable, Subscription } from '@/lib/model/monitoring/api';
import { consumerTableLabel } from '@/lib/model/monitoring/replication-labels';

const PAGE_SIZE = 10;

function TableError({ error }: { error: NonNullable<ConsumerTable['error']> }): ReactNode {
  return (
    <div className="mt-1 space-y-0.5">
      <p className="text-danger">{error.message}</p>
      {error.hint && <p className="text-muted">{error.hint}</p>}
      <p className="text-faint text-xs">
        {error.nextRetryAt ? (
          <>
            Next retry <RelativeTime future at={error.nextRetryAt} />
          </>
        ) : (
          'No retry is scheduled.'
        )}
      </p>
    </div>
  );
}

/** The tables of a subscription or an etl pipeline. Goes at the foot of a Card. */
export function ConsumerTables({ label, tables }: { label: string; tables: ConsumerTable[] }): ReactNode {
  const [wantedPage, setPage] = useState(1);
  if (tables.length === 0) return null;
  const page = Math.min(wantedPage, Math.ceil(tables.length / PAGE_SIZE));
  return (
    <div className="border-t">
      <Table label={label} className="table-fixed">
        <TableHead>
          <HeadCell>Table</HeadCell>
          <HeadCell className="w-28 @4xl:w-38">State</HeadCell>
        </TableHead>
        <tbody>
          {tables.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map((table) => (
            <Row key={`${table.schema}\0${table.name}`}>
              <Cell className="wrap-anywhere">
                <TableLabel table={table} />
                {table.error && <TableError error={table.error} />}
              </Cell>
              <Cell className="py-2 align-top">
                <StateBadge state={consumerTableLabel(table.state)} />
              </Cell>
            </Row>
          ))}
        </tbody>
      </Table>
      <Pagination page={page} pageSize={PAGE_SIZE} total={tables.length} onPageChange={setPage} />
    </div>
  );
}

/** "1 failed · 7 live". */
export function TableStates({ counts }: { counts: Subscription['tableCounts'] }): ReactNode {
  const { error, ...others } = counts;
  const rest = describeCounts(others);
  if (!error) return rest || <span className="text-faint">No tables</span>;
  return (
    <>
      <span className="text-danger font-medium">{describeCounts({ error })}</span>
      {rest && ` · ${rest}`}
    </>
  );
}
