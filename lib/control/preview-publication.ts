import type { PreviewPublicationRequest, PublicationCheck, PublicationPreview } from '@/lib/model/api/publications';
import { listNames, listTables } from '@/lib/model/table-list';
import { tableKey } from '@/lib/model/table-name';
import { compareTables } from '@/lib/postgres/publication-sql';
import { selectPipelines } from '@/lib/store/pipelines';
import type { Store } from '@/lib/store/store';
import { attemptPublication } from './publications/attempt-publication';
import type { Plan } from './publications/plan-publication';

function describeEffects({ before, after }: Plan, pipelineNames: string[]): PublicationCheck[] {
  if (!before || pipelineNames.length === 0) return [];
  const { dropped, added } = compareTables(before.tables, after.tables);
  const [was, is] = [new Set(before.tables.map(tableKey)), new Set(after.tables.map(tableKey))];
  const joining = added.filter((table) => !was.has(tableKey(table)));
  const changed = added.filter((table) => was.has(tableKey(table)));
  const leaving = dropped.filter((table) => !is.has(tableKey(table)));
  const effects = [
    before.operations.join() === after.operations.join()
      ? changed.length > 0 && `A new copy is needed of ${listTables(changed)}.`
      : 'Every table needs a new copy, as the operations change.',
    before.viaPartitionRoot !== after.viaPartitionRoot && 'Partitioned tables are copied again, under other names.',
    joining.length > 0 && `Replication starts for ${listTables(joining)}.`,
    leaving.length > 0 && `Replication ends for ${listTables(leaving)}; the rows at the destination stay.`,
  ];
  const pipelines = listNames(pipelineNames.map((name) => `"${name}"`));
  return [
    {
      code: 'publication_in_use',
      severity: 'warning',
      message: `This takes effect at once for the ${pipelineNames.length === 1 ? 'pipeline' : 'pipelines'} ${pipelines}.`,
      fix: effects.filter(Boolean).join(' '),
    },
  ];
}

/** Tries the request in a transaction that is rolled back. */
export async function previewPublication(
  store: Store,
  sourceId: string,
  request: PreviewPublicationRequest,
): Promise<PublicationPreview> {
  const { plan, outcome } = await attemptPublication(store, sourceId, request, 'rollback');
  if (outcome.sql === '') return outcome;
  const readers = (await selectPipelines(store.db, sourceId)).filter(({ publication }) => publication === request.name);
  const names = readers.map(({ name }) => name);
  return { ...outcome, checks: [...outcome.checks, ...describeEffects(plan, names)] };
}
