// pg_dump cannot read a server that is newer than itself, so schemas on different versions are compared by their catalogs.
// This shares nothing with the code that moves a schema, so that a fault there cannot hide itself.
import type pg from 'pg';
import type { TestDatabase } from './test-database';

// Postgres 17 added MAINTAIN, which GRANT ALL and ownership bring with them.
const grants = (acl: string): string => `array(
  select concat_ws(' ', grantee::regrole, privilege_type, case when is_grantable then 'grantable' end)
  from aclexplode(${acl}) where privilege_type <> 'MAINTAIN' order by 1)`;

const owned = (owner: string, acl: string, kind: string): string =>
  `${owner}::regrole, ${grants(`coalesce(${acl}, acldefault((${kind})::"char", ${owner}))`)}`;

/** For each catalog, what is compared of its rows, which are called `o`, and which of them. */
const CATALOGS: Record<string, { facts: string; where?: string }> = {
  pg_namespace: { facts: owned('nspowner', 'nspacl', `'n'`) },
  pg_extension: { facts: 'extnamespace::regnamespace' },
  pg_class: {
    facts: `relkind, relpersistence, relreplident, relrowsecurity, relforcerowsecurity, reloptions, relispopulated,
      ${owned('relowner', 'relacl', `case relkind when 'S' then 's' else 'r' end`)},
      pg_get_partkeydef(o.oid), pg_get_expr(relpartbound, o.oid),
      array(select inhparent::regclass from pg_inherits where inhrelid = o.oid order by inhseqno),
      (select row(pg_get_indexdef(o.oid), indisvalid, indisreplident, indisclustered) from pg_index where indexrelid = o.oid),
      (select row(seqtypid::regtype, seqstart, seqincrement, seqmin, seqmax, seqcache, seqcycle) from pg_sequence where seqrelid = o.oid),
      array(select pg_describe_object(refclassid, refobjid, refobjsubid) from pg_depend
            where classid = o.tableoid and objid = o.oid and relkind = 'S' and refobjsubid > 0),
      array(select row(attname, format_type(atttypid, atttypmod), attnotnull, attidentity, attgenerated, attstorage,
                       attcollation::regcollation, nullif(attstattarget, -1), pg_get_expr(adbin, adrelid),
                       col_description(attrelid, attnum), ${grants('attacl')})
            from pg_attribute left join pg_attrdef on (adrelid, adnum) = (attrelid, attnum)
            where attrelid = o.oid and attnum > 0 and not attisdropped and relkind not in ('i', 'I', 'S') order by attnum)`,
  },
  // Postgres 18 lists NOT NULL among the constraints, and names a foreign key's copies for referenced partitions otherwise.
  pg_constraint: {
    facts: 'pg_get_constraintdef(o.oid), convalidated',
    where: `contype <> 'n' and not exists (select from pg_constraint p where p.oid = o.conparentid and p.conrelid = o.conrelid)`,
  },
  pg_type: {
    facts: `typtype, format_type(typbasetype, typtypmod), typnotnull, typdefault, ${owned('typowner', 'typacl', `'T'`)},
      array(select enumlabel from pg_enum where enumtypid = o.oid order by enumsortorder)`,
    where: `typcategory <> 'A' and (typrelid = 0 or typrelid in (select oid from pg_class where relkind = 'c'))`,
  },
  pg_proc: {
    facts: `${owned('proowner', 'proacl', `'f'`)}, case when prokind <> 'a' then pg_get_functiondef(o.oid) end,
      (select row(aggtransfn, aggfinalfn, agginitval) from pg_aggregate where aggfnoid = o.oid)`,
  },
  pg_trigger: { facts: 'pg_get_triggerdef(o.oid), tgenabled', where: 'not tgisinternal' },
  pg_rewrite: { facts: 'pg_get_ruledef(o.oid), ev_enabled', where: `rulename <> '_RETURN'` },
  pg_policy: {
    facts: `polcmd, polpermissive, array(select role::regrole::text from unnest(polroles) role order by 1),
      pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid)`,
  },
  pg_default_acl: { facts: grants('defaclacl') },
  pg_statistic_ext: { facts: 'pg_get_statisticsobjdef(o.oid)' },
  pg_event_trigger: { facts: 'evtevent, evtfoid::regproc, evtenabled, evttags' },
  pg_collation: { facts: 'collprovider, collisdeterministic' },
  pg_operator: { facts: 'oprcode' },
  pg_cast: { facts: 'castfunc::regproc, castcontext' },
  pg_ts_config: { facts: 'cfgparser' },
  pg_foreign_server: { facts: 'srvoptions' },
};

const FACTS_SQL = Object.entries(CATALOGS)
  .map(
    ([catalog, { facts, where = 'true' }]) => `
      select type || ' ' || identity as name, row(${facts}, obj_description(o.oid, '${catalog}'))::text as facts,
        case when type like '%view' then pg_get_viewdef(o.oid) end as query
      from ${catalog} o, pg_identify_object(o.tableoid, o.oid, 0)
      where (o.oid >= 16384 or identity = 'public') and identity !~ '(^| )(_tailrace|pg_toast|pg_temp)' and ${where}
        and not exists (select from pg_depend where classid = o.tableoid and objid = o.oid and deptype = 'e')`,
  )
  .join(' union all ');

interface Described {
  name: string;
  facts: string;
  query: string | null;
}

async function describeAll(database: TestDatabase): Promise<Map<string, Described>> {
  const { rows } = await database.reader.query<Described>(FACTS_SQL);
  return new Map(rows.map((row) => [row.name, row]));
}

/** Versions differ in how they print one and the same view, so the other server is asked how it would print this one. */
async function reprint(pool: pg.Pool, query: string): Promise<string | undefined> {
  const client = await pool.connect();
  try {
    await client.query(`begin; create temporary view reprinted as ${query}`);
    return (await client.query(`select pg_get_viewdef('pg_temp.reprinted'::regclass) as query`)).rows[0].query;
  } catch {
    return undefined;
  } finally {
    await client.query('rollback');
    client.release();
  }
}

/** Empty if the schemas are equal, but for publications, subscriptions and Tailrace's bookkeeping. */
export async function schemaDifferences(from: TestDatabase, to: TestDatabase): Promise<string[]> {
  const [wanted, got] = await Promise.all([describeAll(from), describeAll(to)]);
  const differences = [...got.keys()].filter((name) => !wanted.has(name)).map((name) => `${name} is extra`);
  for (const { name, facts, query } of wanted.values()) {
    const other = got.get(name);
    if (!other) differences.push(`${name} is missing`);
    else if (facts !== other.facts) differences.push(`${name} is ${other.facts}, not ${facts}`);
    else if (query && query !== other.query && (await reprint(to.reader, query)) !== other.query)
      differences.push(`${name} is ${other.query}, not ${query}`);
  }
  return differences.sort();
}
