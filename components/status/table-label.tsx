import type { ReactNode } from 'react';
import { cn } from '@/components/ui/class-names';
import { elideMiddle } from '@/lib/model/format';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';

const LONGEST_SCHEMA = 28;

interface TableLabelProps {
  table: TableName;
  /** Fills the room that it has and is cut to it, the schema first. Otherwise the name wraps. */
  oneLine?: boolean;
  className?: string;
}

/** `schema.name`. A long schema never crowds out the name, which is what tells one row from the next. */
export function TableLabel({ table, oneLine, className }: TableLabelProps): ReactNode {
  const title = tableLabel(table);
  if (oneLine) {
    return (
      <span title={title} className={cn('flex min-w-0 flex-1 font-mono text-xs', className)}>
        <span className="text-faint truncate">{table.schema}.</span>
        <span className="max-w-[calc(100%-7ch)] shrink-0 truncate">{table.name}</span>
      </span>
    );
  }
  const schema = elideMiddle(table.schema, LONGEST_SCHEMA);
  return (
    <span
      title={schema === table.schema ? undefined : title}
      className={cn('min-w-0 font-mono text-[0.78125rem] wrap-anywhere', className)}
    >
      <span className="text-faint">{schema}.</span>
      <wbr />
      {table.name}
    </span>
  );
}
