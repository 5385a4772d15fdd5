import type { PipelineTable } from '@/lib/model/pipelines/api';

/** The tables that get a second row. A slot that many waiting tables share is shown under the first of them only. */
export function detailedTables(tables: PipelineTable[]): Set<PipelineTable> {
  const shownSlots = new Set<string>();
  const detailed = new Set<PipelineTable>();
  for (const table of tables) {
    const { state, error, slot, copy } = table;
    const hasOwnNews = error !== null || state === 'paused' || copy !== null;
    if (hasOwnNews || (slot && !shownSlots.has(slot.name))) detailed.add(table);
    if (slot) shownSlots.add(slot.name);
  }
  return detailed;
}

/** The tables that fail in the same way as one above them. One cause can fail dozens, and needs telling only once. */
export function repeatedFailures(tables: PipelineTable[]): Set<PipelineTable> {
  const told = new Set<string>();
  const repeated = new Set<PipelineTable>();
  for (const table of tables) {
    if (!table.error) continue;
    if (told.has(table.error.code)) repeated.add(table);
    told.add(table.error.code);
  }
  return repeated;
}
