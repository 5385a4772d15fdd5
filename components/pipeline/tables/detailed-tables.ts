import type { PipelineTable } from '@/lib/model/api/pipeline';

/** The tables that get a second row. A slot that many waiting tables share is shown under the first of them only. */
export function detailedTables(tables: PipelineTable[]): Set<PipelineTable> {
  const shownSlots = new Set<string>();
  const detailed = new Set<PipelineTable>();
  for (const table of tables) {
    const { state, error, slot, copy } = table;
    const hasOwnNews = error !== null || state === 'paused' || (state === 'copying' && copy !== null);
    if (hasOwnNews || (slot && !shownSlots.has(slot.name))) detailed.add(table);
    if (slot) shownSlots.add(slot.name);
  }
  return detailed;
}
