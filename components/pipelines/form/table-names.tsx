import type { ReactNode } from 'react';
import { CopyButton } from '@/components/ui/copy-button';
import { formatCountOf } from '@/lib/model/format';
import { compareTables, tableLabel, type TableName } from '@/lib/model/tables/table-name';

/** Every table that a decision is about. As plain text, thousands stay quick and the browser's search finds them. */
export function TableNames({ tables }: { tables: TableName[] }): ReactNode {
  const names = tables.toSorted(compareTables).map(tableLabel).join('\n');
  const count = formatCountOf(tables.length, 'table');
  return (
    <div className="bg-surface overflow-hidden rounded-md border">
      <div className="text-faint flex items-center justify-between border-b py-0.5 pr-1 pl-3 text-xs">
        {count}
        <CopyButton text={names} label="Copy names" />
      </div>
      <div
        role="group"
        aria-label={`The ${count}`}
        tabIndex={0}
        className="text-foreground max-h-44 overflow-y-auto px-3 py-1.5 font-mono text-xs leading-5 wrap-anywhere whitespace-pre-line -outline-offset-2"
      >
        {names}
      </div>
    </div>
  );
}
