import type { ReactNode } from 'react';
import { cn } from '@/components/ui/class-names';
import { tableLabel, type TableName } from '@/lib/model/table-name';

export function TableLabel({ table, className }: { table: TableName; className?: string }): ReactNode {
  return (
    <span title={tableLabel(table)} className={cn('font-mono text-[0.78125rem]', className)}>
      <span className="text-faint">{table.schema}.</span>
      {table.name}
    </span>
  );
}
