import type { Definition } from '@/lib/model/publications/write-hazards';
import { tableLabel } from '@/lib/model/tables/table-name';
import { compareTables } from '@/lib/postgres/publications/publication-sql';
import type { Change } from './record-change';

function fieldsOf({ operations, viaPartitionRoot }: Definition, tables: Definition['tables']): object {
  const rules = tables.map(({ columns, rowFilter, ...table }) =>
    columns || rowFilter ? { table: tableLabel(table), columns, rowFilter } : tableLabel(table),
  );
  return { operations, viaPartitionRoot, changedTables: rules.length > 0 ? rules : null };
}

/** It lists only the tables that come, go or get another rule, since a publication may have thousands. */
export function publicationChange(
  source: { id: string; name: string },
  before: Definition | null,
  after: Definition,
): Change {
  const { dropped, added } = compareTables(before?.tables ?? [], after.tables);
  return {
    subject: { id: `${source.id}/${after.name}`, name: after.name },
    summary: `${before ? 'Changed' : 'Created'} the publication on ${source.name}.`,
    before: before ? fieldsOf(before, dropped) : undefined,
    after: fieldsOf(after, added),
  };
}
