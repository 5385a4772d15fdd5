import type { PublicationDefinition } from '@/lib/model/api/publications';
import { readDefinition } from '@/lib/postgres/publication-definition';
import type { Store } from '@/lib/store/store';
import { found } from './control-error';
import { withSource } from './with-source';

export async function readPublicationDefinition(
  store: Store,
  sourceId: string,
  name: string,
): Promise<PublicationDefinition> {
  const stored = await withSource(store, sourceId, (client) => readDefinition(client, name));
  const { publishesGenerated, tables, ...definition } = found(stored ?? undefined, 'publication');
  return { ...definition, tables: tables.map(({ filterColumns, ...table }) => table) };
}
