// Only a table's owner may index it, so the reader role owns the tables that Tailrace made. Tailrace's own role is a
// member of it, and so keeps every right that it had.
import type pg from 'pg';
import type { DestinationInspection, DestinationProblem } from '@/lib/engine/contract/destination-admin';
import type { TableName } from '@/lib/model/tables/table-name';
import { quoteName, quoteTable } from '@/lib/postgres/identifiers';
import { onlyRow } from '@/lib/postgres/only-row';

interface RoleFacts {
  writer: string;
  isWriterSuperuser: boolean;
  /** Null, like the rest, where there is no such role. */
  reader: string | null;
  /** It is a superuser, or has the rights of the pipeline's role, and so can do nothing more as an owner. */
  needsNothing: boolean | null;
  isMember: boolean | null;
  /** Those in which it may not own a table, and the pipeline's role cannot let it. */
  closedSchemas: string[];
}

// From Postgres 16 on, giving a table to a role takes the SET option of the membership, which is granted by default.
const FACTS_SQL = `
  select current_user as writer, current_setting('is_superuser')::bool as "isWriterSuperuser", r.rolname as reader,
    pg_has_role(r.oid, current_user, 'usage') as "needsNothing",
    pg_has_role(r.oid, 'usage') and pg_has_role(r.oid,
      case when current_setting('server_version_num')::int >= 160000 then 'set' else 'member' end) as "isMember",
    array(select distinct nspname::text from pg_namespace n, unnest(array['usage', 'create']) privilege
          where nspname = any ($2::text[]) and not has_schema_privilege(coalesce(r.rolname, 'public'), n.oid, privilege)
            and not has_schema_privilege(n.oid, privilege || ' with grant option')) as "closedSchemas"
  from (select) one left join (
    select oid, rolname from pg_roles where lower(rolname) = lower($1)
    order by rolname = $1 desc, rolname = lower($1) desc, rolname limit 1) r on true`;

/** SQL folds a name that is not quoted, so people type Analysts for analysts. They also paste names with their quotes. */
const unquoted = (typed: string): string => /^"(.+)"$/.exec(typed)?.[1]?.replaceAll('""', '"') ?? typed;

function problemOf(facts: RoleFacts, name: string): DestinationProblem | undefined {
  const [reader, writer] = [quoteName(facts.reader ?? name), quoteName(facts.writer)];
  const code = 'destination_reader_role';
  if (facts.needsNothing) {
    const message = `The reader role ${reader} already has every right of the pipeline's own role, ${writer}.`;
    return { code, message, fix: 'Leave Reader role empty, or name a role with fewer rights.' };
  }
  const schemas = facts.closedSchemas.map((schema) => quoteName(schema)).join(', ');
  const lacks = [
    facts.reader === null && { message: `The destination has no role ${reader}.`, sql: `create role ${reader};` },
    !facts.isMember &&
      !facts.isWriterSuperuser && {
        message: `The role ${writer} is not a member of the reader role ${reader}, so it cannot give it the tables.`,
        sql: `grant ${reader} to ${writer};`,
      },
    schemas !== '' && {
      message: `The reader role ${reader} may not create indexes in the destination's schema ${schemas}.`,
      sql: `grant usage, create on schema ${schemas} to ${reader};`,
    },
  ].filter((one) => one !== false);
  const fix = 'Correct Reader role, or run this at the destination as an administrator.';
  return lacks[0] && { code, message: lacks[0].message, fix, sql: lacks.map(({ sql }) => sql).join('\n') };
}

/** Finds the role that people mean, and whatever would keep it from owning tables in these schemas. */
export async function findReader(
  client: pg.Client,
  typed: string,
  schemas: string[],
): Promise<Required<Pick<DestinationInspection, 'problems' | 'warnings'>> & { role: string }> {
  const name = unquoted(typed);
  const facts = onlyRow(await client.query<RoleFacts>(FACTS_SQL, [name, schemas]));
  const [role, problem] = [facts.reader ?? name, problemOf(facts, name)];
  const warning = {
    code: 'destination_reader_role',
    message: `The reader role ${quoteName(role)} will own the tables, so a trigger or an index of its making runs as the pipeline's role, which is a superuser.`,
    fix: 'Give the pipeline a role that is no superuser, unless you trust every member of the reader role that far.',
  };
  return { role, problems: problem ? [problem] : [], warnings: facts.isWriterSuperuser && !problem ? [warning] : [] };
}

// A table that a user has given to some role must stay that role's. So one that Tailrace gives away is marked, by a
// grant that changes nothing for a member of the owner and that nobody else has a reason to make.
const MARK = 'references';

/** Whether Tailrace gave the table `c` to its owner. */
export const IS_GIVEN = `((select array_agg(distinct lower(privilege_type)) from aclexplode(c.relacl)
  where is_grantable and grantee <> c.relowner and pg_get_userbyid(grantee) = current_user) is not distinct from '{${MARK}}')`;

/** With no role, it takes the table back. */
export function giveTableSql(table: TableName, role: string | undefined): string {
  const [name, owner] = [quoteTable(table), role === undefined ? 'current_user' : quoteName(role)];
  const mark = role === undefined ? '' : `grant ${MARK} on ${name} to current_user with grant option`;
  // ALTER TABLE waits for the table's readers, and the stream would wait behind it.
  return `set local lock_timeout = '50ms'; alter table ${name} owner to ${owner}; ${mark}`;
}
