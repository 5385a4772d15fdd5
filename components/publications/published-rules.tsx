import type { ReactNode } from 'react';
import { TableLabel } from '@/components/status/table-label';
import { Code } from '@/components/ui/code';
import type { PublishedTable } from '@/lib/model/publications/api';
import { tableKey } from '@/lib/model/tables/table-name';

export function hasRule({ columns, rowFilter }: PublishedTable): boolean {
  return columns !== undefined || Boolean(rowFilter);
}

/** Which columns and rows of each table leave the source. */
export function PublishedRules({ label, tables }: { label: string; tables: PublishedTable[] }): ReactNode {
  return (
    <ul aria-label={label} tabIndex={0} className="max-h-56 space-y-2 overflow-y-auto rounded-xs">
      {tables.map(({ columns, rowFilter, ...table }) => (
        <li key={tableKey(table)}>
          <TableLabel table={table} className="text-foreground" />
          <p className="text-faint text-xs leading-4.5">
            {columns ? (
              <>
                Only the columns <Code>{columns.join(', ')}</Code>
              </>
            ) : (
              'All columns'
            )}
          </p>
          <p className="text-faint text-xs leading-4.5">
            {rowFilter ? (
              <>
                Only the rows where <Code>{rowFilter}</Code>
              </>
            ) : (
              'All rows'
            )}
          </p>
        </li>
      ))}
    </ul>
  );
}
