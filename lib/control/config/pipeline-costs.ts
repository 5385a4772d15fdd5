import { formatBytes, formatCountOf } from '@/lib/model/format';
import { listLabels } from '@/lib/model/pipelines/edit';
import { isInInitialSync } from '@/lib/model/pipelines/settings';
import { listEffects } from '@/lib/model/rules/compare-rules';
import { listNames, listTables } from '@/lib/model/tables/table-list';
import { tableLabel } from '@/lib/model/tables/table-name';
import type { PipelineRecord } from '@/lib/store/pipelines/pipelines';
import type { Store } from '@/lib/store/store';
import { selectTables } from '@/lib/store/tables/tables';
import { selectStartedEmpty } from '@/lib/store/wal-budget/tables';
import type { Candidate, Examination } from '../pipelines/preflight/examine';
import type { EditPreview } from '../pipelines/update-pipeline';

/** Completes "Begins with". */
export function describeCopy({ settings }: Candidate, { tables, copyBytes }: Examination): string {
  const count = tables.filter((table) => isInInitialSync(settings.initialSync, table)).length;
  return count === 0
    ? 'no initial sync'
    : `a copy of ${formatCountOf(count, 'table')}, about ${formatBytes(copyBytes)}`;
}

/** A table that started empty is copied as soon as the initial sync includes it. */
async function describeLateCopies({ db }: Store, { settings }: Candidate, before: PipelineRecord): Promise<string[]> {
  const empty = await selectStartedEmpty(db, before.id);
  const tables = (empty.size > 0 ? await selectTables(db, before.id) : []).filter(
    (table) =>
      empty.has(table.oid) &&
      isInInitialSync(settings.initialSync, table) &&
      !isInInitialSync(before.settings.initialSync, table),
  );
  return tables.length > 0 ? [`Needs a copy of ${listTables(tables)}.`] : [];
}

function describeRuleCosts({ ruled }: EditPreview, { revision }: PipelineRecord): string[] {
  if (!ruled || revision === 0) return [];
  const { copied, renamed, erased } = listEffects(ruled.tables);
  return [
    copied.length > 0 && `Needs a copy or a repair of ${listTables(copied)}.`,
    renamed.length > 0 && `Renames ${listTables(renamed)} at the destination, in place.`,
    erased.length > 0 && `Erases the deleted rows that are kept in ${listTables(erased)}.`,
  ].filter((cost) => cost !== false);
}

/** A file's rules replace the pipeline's whole, so a file that is out of date takes away a mask that was added since. */
function describeUnmasking({ ruled }: EditPreview): string[] {
  const columns = (ruled?.tables ?? []).flatMap(({ before, after }) =>
    after.columns
      .filter(({ mask, isHeld }, index) => before.columns[index]?.mask && !mask && !isHeld)
      .map(({ name }) => `${tableLabel(after)}.${name}`),
  );
  return columns.length > 0 ? [`Sends ${listNames(columns)} in the clear.`] : [];
}

function describeOutcome({ changes, restarts }: EditPreview, { wanted }: PipelineRecord): string {
  if (wanted === 'stopped') return 'Takes effect when the pipeline is started.';
  if (!restarts) return 'The pipeline keeps running.';
  const causes = listLabels(changes.filter(({ needsRestart }) => needsRestart));
  return causes ? `Needs a restart of the pipeline, for: ${causes}.` : 'It has failed, so any change restarts it.';
}

export async function listEditCosts(
  store: Store,
  preview: EditPreview,
  candidate: Candidate,
  current: PipelineRecord,
): Promise<string[]> {
  const copies = preview.freshStart
    ? [`Starts over, with ${describeCopy(candidate, preview.freshStart)}.`]
    : [...(await describeLateCopies(store, candidate, current)), ...describeRuleCosts(preview, current)];
  return [describeOutcome(preview, current), ...copies, ...describeUnmasking(preview)];
}
