import type { Publication } from '@/lib/model/api/source';
import { compareTables } from '@/lib/model/table-name';
import { readAllTables } from '@/lib/postgres/all-tables';
import { readPublicationRules, readPublishedOids } from '@/lib/postgres/publications';
import type { Store } from '@/lib/store/store';
import { withSource } from './with-source';

export function listPublications(store: Store, sourceId: string): Promise<Publication[]> {
  return withSource(store, sourceId, async (client) => {
    const publications = await readPublicationRules(client);
    const members = await readPublishedOids(client);
    const tables = (await readAllTables(client)).sort(compareTables);
    return publications.map((rules) => ({
      ...rules,
      tables: tables
        .filter(({ oid }) => members.get(rules.name)?.has(oid))
        .map(({ schema, name, sizeBytes }) => ({ schema, name, sizeBytes })),
    }));
  });
}
