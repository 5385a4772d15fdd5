import type { SourceReplication } from '@/lib/model/monitoring/api';

/** Something of a source's, in a list that spans sources. */
export interface Entry<Item> {
  item: Item;
  source: SourceReplication;
  /** Null where the list has only one source. */
  sourceName: string | null;
}

export function entriesOf<Item>(
  sources: SourceReplication[],
  itemsOf: (source: SourceReplication) => Item[],
): Entry<Item>[] {
  return sources.flatMap((source) =>
    itemsOf(source).map((item) => ({ item, source, sourceName: sources.length > 1 ? source.sourceName : null })),
  );
}

export function lacksMonitor({ missingGrants }: SourceReplication): boolean {
  return missingGrants.some(({ code }) => code === 'pg_monitor');
}
