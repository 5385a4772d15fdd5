import type { Upkeep } from '@/lib/engine/contract/upkeep';
import { Background } from './background';
import { IndexBuilder } from './index-builder';
import { IndexNet } from './index-net';
import { markOf } from './own-indexes';
import { tendTables } from './tend-tables';
import type { UpkeepContext } from './upkeep-context';

export function openUpkeep(context: UpkeepContext): { upkeep: Upkeep; indexNet: IndexNet } {
  // The quick one outwaits autovacuum, which gives way after a second. A concurrent build waits for every older
  // snapshot in the database, such as a long report's, and would fail each time if that wait had a limit.
  const [quick, slow] = [new Background(context, '2s'), new Background(context, '0')];
  const builder = new IndexBuilder(context, quick, slow);
  const [unanalysed, disturbed] = [new Set<number>(), new Set<number>()];
  return {
    upkeep: {
      tend: (tables) => quick.use((client) => tendTables(client, context, tables, unanalysed)),
      planIndexes: (tables) => builder.plan(tables),
      takeDisturbed: () => [...disturbed].filter((oid) => disturbed.delete(oid)),
      rest: () => {
        quick.close();
        slow.close();
      },
    },
    indexNet: new IndexNet(context, (table, name) => {
      const mark = markOf(name);
      if (!mark) return;
      builder.noteDropped(mark);
      disturbed.add(table.oid);
      context.note({
        table,
        code: 'index_dropped',
        text: `Dropped its index "${name}" at the destination, as it may have been in the way of a write.`,
        hint: 'Tailrace builds it again once the rows allow that. The table’s page shows where each index stands.',
      });
    }),
  };
}
