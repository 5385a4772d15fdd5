import type { ReactNode } from 'react';
import { cn } from '@/components/ui/class-names';
import type { TableName } from '@/lib/model/table-name';

export function TableLabel({ table, className }: { table: TableName; className?: string }): ReactNode {
  return (
    <span className={cn('font-mono text-[0.78125rem]', className)}>
      <span className="text-faint">{table.schema}.</span>
      <wbr />
      {table.name}
    </span>
  );
}
