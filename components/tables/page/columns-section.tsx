'use client';

import { useQuery } from '@tanstack/react-query';
import { useEffect, useRef, useTransition, type ReactNode } from 'react';
import { ReadFailure } from '@/components/notices/read-failure';
import { HELD_LABEL, treatmentOf, TREATMENTS } from '@/components/rules/rule-labels';
import { Section } from '@/components/shell/page-layout';
import { RelativeTime } from '@/components/status/time';
import { Tag } from '@/components/ui/badge';
import { Button } from '@/components/ui/button';
import { Card } from '@/components/ui/card';
import { Code } from '@/components/ui/code';
import { Notice } from '@/components/ui/notice';
import { Skeleton } from '@/components/ui/skeleton';
import { Cell, HeadCell, Row, Table, TableHead } from '@/components/ui/table';
import { useRoleReason } from '@/lib/client/actor';
import { destinationColumnsQuery, sourceColumnsQuery } from '@/lib/client/tables';
import type { AppliedRules } from '@/lib/model/rules/rules';
import { pairColumns } from '@/lib/model/tables/pair-columns';
import type { TableName } from '@/lib/model/tables/table-name';

interface SideProps {
  column?: { name: string; type: string };
  /** Said in place of a column that this side lacks. */
  lacking: ReactNode;
  tags?: (string | false | undefined)[];
  className?: string;
}

/** Half a row. On a phone the type goes under the name. */
function Side({ column, lacking, tags = [], className }: SideProps): ReactNode {
  return (
    <Cell className={`py-2 align-top text-xs leading-5 ${className ?? ''}`}>
      {column ? (
        <div className="grid gap-x-4 font-mono wrap-anywhere md:grid-cols-2">
          <span>
            {column.name}{' '}
            {tags.map(
              (tag) =>
                tag && (
                  <Tag key={tag} className="mr-1 font-sans">
                    {tag}
                  </Tag>
                ),
            )}
          </span>
          <span className="text-faint">{column.type}</span>
        </div>
      ) : (
        <div className="text-faint">{lacking}</div>
      )}
    </Cell>
  );
}

/** Stands in for each column of a side that has given none. */
function unread({ data, error }: { data?: { columns: unknown }; error: unknown }): ReactNode {
  if (data) return data.columns === null ? 'The table is not there' : null;
  return error ? 'Unknown' : <Skeleton className="my-1 h-3 w-28" />;
}

interface ColumnsSectionProps {
  pipelineId: string;
  table: TableName;
  rules: AppliedRules | undefined;
  /** Such as "DuckDB". */
  destinationKind: string;
  /** The destination has no columns of its own, so only the source's are shown. */
  keepsNoRows?: boolean;
  /** Changes whenever the columns may have. */
  version: string;
  /** Whatever the destination lacks is on its way. */
  isReplicating: boolean;
}

const AWAIT_COLUMNS_MS = 5000;

/** Polled only while a column is awaited, since each reading makes a connection or holds a DuckDB file for a moment. */
export function ColumnsSection(props: ColumnsSectionProps): ReactNode {
  const { pipelineId, table, rules, destinationKind, keepsNoRows, version, isReplicating } = props;
  const isHeld = (column?: { name: string }): boolean =>
    rules?.heldColumns.some((name) => name === column?.name) ?? false;
  function ruleTag(column: { name: string }): string | false {
    const treatment = treatmentOf(rules, column.name);
    return isHeld(column) ? HELD_LABEL : treatment !== 'plain' && TREATMENTS[treatment].label;
  }
  const source = useQuery(sourceColumnsQuery(pipelineId, table));
  const destination = useQuery({
    ...destinationColumnsQuery(pipelineId, table),
    refetchInterval: ({ state }) =>
      isReplicating &&
      !keepsNoRows &&
      pairColumns(source.data, state.data).some(
        (pair) => pair.source?.isPublished && !pair.destination && !isHeld(pair.source),
      ) &&
      AWAIT_COLUMNS_MS,
  });
  const isFilterWithheld = useRoleReason('operator') !== null;

  const [isReading, startReading] = useTransition();
  const readAgain = (): void =>
    startReading(async () => {
      await Promise.all([source.refetch(), destination.refetch()]);
    });
  const readVersion = useRef(version);
  useEffect(() => {
    if (readVersion.current !== version) readAgain();
    readVersion.current = version;
  });

  const pairs = pairColumns(source.data, destination.data);
  const times = [source, destination].filter(({ data }) => data).map(({ dataUpdatedAt }) => dataUpdatedAt);
  const rowFilter = source.data?.rowFilter;
  return (
    <Section
      title="Columns"
      description={
        <>
          As {keepsNoRows ? 'the source' : 'each database'} has them
          {times.length > 0 && (
            <>
              , read <RelativeTime at={new Date(Math.min(...times)).toISOString()} />
            </>
          )}
          .
        </>
      }
      actions={
        <Button size="sm" loading={isReading} onClick={readAgain}>
          Read again
        </Button>
      }
    >
      <ReadFailure query={source} />
      {/* That is how every new pipeline to a file begins, so it is no failure. */}
      {destination.error?.code === 'destination_file_absent' ? (
        <Notice tone="neutral" title={destination.error.message}>
          {destination.error.hint}
        </Notice>
      ) : (
        <ReadFailure query={destination} />
      )}
      <Card>
        <Table label="Columns" className="table-fixed">
          <TableHead>
            <HeadCell>Source</HeadCell>
            {!keepsNoRows && <HeadCell className="truncate border-l">Destination · {destinationKind}</HeadCell>}
          </TableHead>
          <tbody>
            {(pairs.length > 0 ? pairs : [{}]).map(({ source: from, destination: to }, index) => (
              <Row key={index}>
                <Side
                  column={from}
                  tags={[
                    from?.isKey ? 'Key' : keepsNoRows && from?.isPublished === false && 'Not published',
                    from && ruleTag(from),
                  ]}
                  lacking={to?.note ?? unread(source) ?? (to ? 'Not fed from the source' : 'No columns')}
                />
                {!keepsNoRows && (
                  <Side
                    className="border-l"
                    column={to}
                    lacking={
                      from?.isPublished === false
                        ? 'Not published'
                        : (unread(destination) ?? (isHeld(from) ? 'Not sent' : 'Not there'))
                    }
                  />
                )}
              </Row>
            ))}
          </tbody>
        </Table>
        {rowFilter && (
          <p className="bg-sunken text-muted border-t px-4 py-2.5">
            {isFilterWithheld ? (
              'Only the rows that match a filter are published. It may hold row values, so it needs the operator role.'
            ) : (
              <>
                Only the rows where <Code>{rowFilter}</Code> are published.
              </>
            )}
          </p>
        )}
      </Card>
    </Section>
  );
}
