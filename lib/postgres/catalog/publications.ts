import type pg from 'pg';
import type { Publication } from '@/lib/model/sources/api';

export type PublicationRules = Omit<Publication, 'tables'>;

export async function readPublicationRules(client: pg.Client): Promise<PublicationRules[]> {
  const { rows } = await client.query<PublicationRules>(`
    select pubname as name, puballtables as "allTables",
      array_remove(array[case when pubinsert then 'insert' end, case when pubupdate then 'update' end,
        case when pubdelete then 'delete' end, case when pubtruncate then 'truncate' end], null) as operations
    from pg_publication order by pubname`);
  return rows;
}

/** The OIDs of each publication's tables, by its name. */
export async function readPublishedOids(client: pg.Client): Promise<Map<string, Set<number>>> {
  const { rows } = await client.query<{ name: string; oids: number[] }>(
    'select pubname as name, array(select relid from pg_get_publication_tables(pubname::text)) as oids from pg_publication',
  );
  return new Map(rows.map(({ name, oids }) => [name, new Set(oids)]));
}
