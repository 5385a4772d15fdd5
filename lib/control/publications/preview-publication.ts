import type { PreviewPublicationRequest, PublicationCheck, PublicationPreview } from '@/lib/model/publications/api';
import { listNames, listTables } from '@/lib/model/tables/table-list';
import { tableKey, type TableName } from '@/lib/model/tables/table-name';
import { compareTables } from '@/lib/postgres/publications/publication-sql';
import type { Store } from '@/lib/store/store';
import { attemptPublication } from './attempt-publication';
import type { Plan } from './plan-publication';

function describeEffects({ before, after }: Plan, pipelineNames: string[]): PublicationCheck[] {
  if (!before || pipelineNames.length === 0) return [];
  const { dropped, added } = compareTables(before.tables, after.tables);
  const [was, is] = [new Set(before.tables.map(tableKey)), new Set(after.tables.map(tableKey))];
  const joining = added.filter((table) => !was.has(tableKey(table)));
  const changed = added.filter((table) => was.has(tableKey(table)));
  const leaving = dropped.filter((table) => !is.has(tableKey(table)));
  const keepsOperations = before.operations.join() === after.operations.join();
  const recopied = keepsOperations ? changed : [];
  const effects = [
    !keepsOperations && 'Every table needs a repair or a new copy, as the operations change.',
    before.viaPartitionRoot !== after.viaPartitionRoot && 'Partitioned tables are copied again, under other names.',
    joining.length > 0 && `Replication starts for ${listTables(joining)}.`,
  ];
  const pipelines = listNames(pipelineNames.map((name) => `"${name}"`));
  const warning = (code: string, message: string, fix: string, tables?: TableName[]): PublicationCheck => ({
    code,
    severity: 'warning',
    message,
    fix,
    tables: tables?.map(({ schema, name }) => ({ schema, name })),
  });
  return [
    warning(
      'publication_in_use',
      `This takes effect at once for the ${pipelineNames.length === 1 ? 'pipeline' : 'pipelines'} ${pipelines}.`,
      effects.filter(Boolean).join(' ') || 'The tables that it does not name keep streaming.',
    ),
    recopied.length > 0 &&
      warning(
        'tables_copied_again',
        `A repair or a new copy is needed of ${listTables(recopied)}.`,
        'It replaces the rows at the destination with those that the new column list and row filter let through.',
        recopied,
      ),
    leaving.length > 0 &&
      warning(
        'tables_leave',
        `Replication ends for ${listTables(leaving)}.`,
        'The rows at the destination stay.',
        leaving,
      ),
  ].filter((check) => check !== false);
}

/** Tries the request in a transaction that is rolled back. */
export async function previewPublication(
  store: Store,
  sourceId: string,
  request: PreviewPublicationRequest,
): Promise<PublicationPreview> {
  const { plan, outcome, readers } = await attemptPublication(store, sourceId, request, 'rollback');
  if (outcome.sql === '') return outcome;
  const names = readers.map(({ name }) => name);
  return { ...outcome, checks: [...outcome.checks, ...describeEffects(plan, names)] };
}
