// A table that Tailrace made has to be its role's own. A user's table need not be, if the role has been granted enough.
import type pg from 'pg';
import type { DestinationProblem } from '@/lib/engine/contract/destination-admin';
import { listTables } from '@/lib/model/tables/table-list';
import type { TableName } from '@/lib/model/tables/table-name';
import { quoteName, quoteTable } from '@/lib/postgres/identifiers';

export interface WrittenTable {
  oid: number;
  target: TableName;
  /** The names of the columns that get the source's values. */
  written: string[];
}

interface Rights {
  oid: number;
  lacking: string[];
  /** Quoted. Those that the defaults of its other columns draw on. */
  sequences: string[];
  /** Quoted. Those of its columns' types, which statements name. */
  schemas: string[];
  isSecured: boolean;
}

const RIGHTS_SQL = `
  select t.oid, row_security_active(t.oid) as "isSecured",
    array(select privilege from unnest(array['select', 'insert', 'update', 'delete']) privilege
          where not has_table_privilege(t.oid, privilege)) as lacking,
    array(select s.oid::regclass::text from pg_attribute join pg_attrdef a on adrelid = attrelid and adnum = attnum
          join pg_depend on classid = 'pg_attrdef'::regclass and objid = a.oid and refclassid = 'pg_class'::regclass
          join pg_class s on s.oid = refobjid
          where attrelid = t.oid and attname <> all (t.written)
            and case when s.relkind = 'S' then not has_sequence_privilege(s.oid, 'usage, update') end) as sequences,
    array(select typnamespace::regnamespace::text from pg_attribute join pg_type y on y.oid = atttypid
          where attrelid = t.oid and attname = any (t.written) and not has_schema_privilege(typnamespace, 'usage')) as schemas
  from json_to_recordset($1) t (oid oid, written text[])`;

/** One problem for each kind of right, however many tables lack it. */
export async function findMissingRights(
  client: pg.Client,
  tables: WrittenTable[],
  roleName: string,
): Promise<DestinationProblem[]> {
  const { rows } = await client.query<Rights>(RIGHTS_SQL, [
    JSON.stringify(tables.map(({ oid, written }) => ({ oid, written }))),
  ]);
  const targets = new Map(tables.map(({ oid, target }) => [oid, target]));
  const role = quoteName(roleName);
  const problem = (
    say: (names: string) => string,
    grantsFor: (rights: Rights, table: string) => string[],
    fix = 'Run this at the destination as an administrator.',
  ): DestinationProblem[] => {
    const found = rows
      .map((rights) => {
        const target = targets.get(rights.oid) as TableName;
        return { target, grants: grantsFor(rights, quoteTable(target)) };
      })
      .filter(({ grants }) => grants.length > 0);
    if (found.length === 0) return [];
    const names = found.map(({ target }) => target);
    const sql = [...new Set(found.flatMap(({ grants }) => grants))].join('\n');
    return [{ code: 'destination_not_writable', message: say(listTables(names)), fix, sql, tables: names }];
  };
  return [
    ...problem(
      (names) => `The role ${role} lacks rights that it needs to write the destination's ${names}.`,
      ({ lacking, sequences, schemas }, table) => [
        ...schemas.map((schema) => `grant usage on schema ${schema} to ${role};`),
        ...(lacking.length > 0 ? [`grant ${lacking.join(', ')} on ${table} to ${role};`] : []),
        ...sequences.map((sequence) => `grant usage on sequence ${sequence} to ${role};`),
      ],
    ),
    ...problem(
      (names) => `Row-level security would hide rows of the destination's ${names} from the role ${role}.`,
      ({ isSecured }) => (isSecured ? [`alter role ${role} bypassrls;`] : []),
      'Run this at the destination as a superuser, or connect as the owner of those tables if they do not force it.',
    ),
  ];
}
