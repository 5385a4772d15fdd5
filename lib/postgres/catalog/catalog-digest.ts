import type pg from 'pg';
import { onlyRow } from '../only-row';

// Any DDL leaves a new row version in one of these. Temporary tables come and go all day, and never matter.
const DIGEST_SQL = `
  with lasting as (select oid, xmin, relkind from pg_class where oid >= 16384 and relpersistence <> 't')
  select count(*) || ' ' || coalesce(sum(hashtext(xmin::text)), 0) as digest from (
    select xmin from lasting
    union all select a.xmin from pg_attribute a
      where a.attrelid >= 16384 and a.attnum > 0 and a.attrelid in (select oid from lasting where relkind in ('r', 'p', 'c'))
    union all select xmin from pg_index where indrelid in (select oid from lasting)
    union all select xmin from pg_inherits
    union all select xmin from pg_enum
    union all select xmin from pg_type where oid in (select enumtypid from pg_enum)
    union all select xmin from pg_namespace
    union all select xmin from pg_publication
    union all select xmin from pg_publication_rel
    union all select xmin from pg_depend where refclassid = 'pg_publication'::regclass and refobjid >= 16384
  ) versions`;

/** A cheap value that changes whenever `readPublication` could answer differently. It takes no table's lock. */
export async function readCatalogDigest(client: pg.Client): Promise<string> {
  return onlyRow(await client.query<{ digest: string }>({ name: 'catalog_digest', text: DIGEST_SQL })).digest;
}
