import type { PublicationDefinition } from '@/lib/model/publications/api';
import type { Publication } from '@/lib/model/sources/api';
import { compareTables } from '@/lib/model/tables/table-name';
import { readAllTables } from '@/lib/postgres/catalog/all-tables';
import { readPublicationRules, readPublishedOids } from '@/lib/postgres/catalog/publications';
import { readDefinition } from '@/lib/postgres/publications/publication-definition';
import type { Store } from '@/lib/store/store';
import { found } from '../control-error';
import { withSource } from '../sources/with-source';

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

export async function readPublicationDefinition(
  store: Store,
  sourceId: string,
  name: string,
): Promise<PublicationDefinition> {
  const stored = await withSource(store, sourceId, (client) => readDefinition(client, name));
  const { publishesGenerated, tables, ...definition } = found(stored ?? undefined, 'publication');
  return { ...definition, tables: tables.map(({ filterColumns, ...table }) => table) };
}
