'use client';

import { useParams } from 'next/navigation';
import type { ComponentProps, ReactNode } from 'react';
import { Sentence } from '@/components/notices/sentence';
import { TableLabel } from '@/components/status/table-label';
import { cn } from '@/components/ui/class-names';
import { Code } from '@/components/ui/code';
import { Link } from '@/components/ui/link';
import { listTables, MOST_NAMED, splitAtTables } from '@/lib/model/tables/table-list';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { supportTablePath, tablePath } from '@/lib/model/tables/table-path';

interface OfPipeline {
  /** Left out on a pipeline's own pages, whose URL names it. */
  pipelineId?: string;
}

/** Where a table's page is for this reader. The holder of a support link is not signed in, and so stays within it. */
export function useTableHref(pipelineId?: string): (table: TableName) => string {
  const { secret, id = '' } = useParams<{ secret?: string; id?: string }>();
  return (table) => (secret ? supportTablePath(secret, table) : tablePath(pipelineId ?? id, table));
}

/** A table's name in a list. */
export function TableLink({
  pipelineId,
  className,
  isTabStop = true,
  ...label
}: ComponentProps<typeof TableLabel> & OfPipeline & { isTabStop?: boolean }): ReactNode {
  return (
    <Link
      href={useTableHref(pipelineId)(label.table)}
      tabIndex={isTabStop ? undefined : -1}
      className={cn('flex min-w-0 rounded-xs underline-offset-2 hover:underline', className)}
    >
      <TableLabel {...label} />
    </Link>
  );
}

/** A message from the server, in which the `tables` that it is known to name are links. */
export function SentenceWithTables(props: { text: string; tables?: TableName[] } & OfPipeline): ReactNode {
  const hrefOf = useTableHref(props.pipelineId);
  return splitAtTables(props.text, props.tables ?? []).map((part, index) =>
    typeof part === 'string' ? (
      <Sentence key={index} text={part} />
    ) : (
      <Link key={index} href={hrefOf(part)} className="link">
        <Code className="leading-none text-inherit">{tableLabel(part)}</Code>
      </Link>
    ),
  );
}

/** The first few of them, as "a, b, c and 4,997 more". */
export function TableLinks({ tables, pipelineId }: { tables: TableName[] } & OfPipeline): ReactNode {
  return <SentenceWithTables text={listTables(tables)} tables={tables.slice(0, MOST_NAMED)} pipelineId={pipelineId} />;
}
