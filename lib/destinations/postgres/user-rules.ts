// Users may add triggers, rules and foreign keys to a destination table. Like a subscription, Tailrace writes under
// `session_replication_role = replica` where its role may, so that only those enabled ALWAYS or REPLICA fire. Of those
// that do fire:
//
//   - A BEFORE ROW trigger or a rule decides what is stored, so the table stops before anything is written.
//   - Any other trigger, and a foreign key's cascade, may well be harmless. They run, and `side-effects.ts` stops the
//     table if they turn out to write where they must not.
import type pg from 'pg';
import type { DestinationProblem } from '@/lib/engine/contract/destination-admin';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { errorCode } from '@/lib/postgres/connection/diagnose';
import { quoteName, quoteTable } from '@/lib/postgres/identifiers';
import { onlyRow } from '@/lib/postgres/only-row';
import { SQLSTATE } from '@/lib/postgres/sqlstate';
import { treeOf } from './stored-table';

export interface ReplicaMode {
  /** Whether rows are written in it, be that by Tailrace's doing or by the role's own setting. */
  isUsed: boolean;
  isSettable: boolean;
  /** Has the role write in it. Absent where it is used already. */
  grantSql: string | undefined;
}

/** Managed services let some roles set it in ways that no catalog shows, so the only test is to try. Not in a transaction. */
export async function readReplicaMode(client: pg.Client): Promise<ReplicaMode> {
  const [{ role, database, isDefault, isGrantable }, isSettable] = await Promise.all([
    client
      .query<{ role: string; database: string; isDefault: boolean; isGrantable: boolean }>(
        `select current_user as role, current_database() as database,
                current_setting('session_replication_role') = 'replica' as "isDefault",
                current_setting('server_version_num')::int >= 150000 as "isGrantable"`,
      )
      .then(onlyRow),
    client.query(`select set_config('session_replication_role', 'replica', true)`).then(
      () => true,
      (error: unknown) => {
        if (errorCode(error) !== SQLSTATE.insufficientPrivilege) throw error;
        return false;
      },
    ),
  ]);
  // Postgres 14 has no such grant, but a superuser can make it the role's default in this database.
  const grantSql = isGrantable
    ? `grant set on parameter session_replication_role to ${quoteName(role)};`
    : `alter role ${quoteName(role)} in database ${quoteName(database)} set session_replication_role = replica;`;
  const isUsed = isSettable || isDefault;
  return { isUsed, isSettable, grantSql: isUsed ? undefined : grantSql };
}

export interface UserRule {
  kind: 'trigger' | 'rule' | 'foreign key' | 'unique index';
  name: string;
  /** The table that it is on, which may be a partition of the one that is written. */
  table: TableName;
  fires: boolean;
  /** It is enabled ALWAYS or REPLICA. */
  firesForReplicas: boolean;
  /** It decides what is stored, or there are no statistics to tell what it did. */
  isRefused: boolean;
}

// The bits of `tgtype`: 1 for each row, 2 before, and 4, 8 and 16 on INSERT, DELETE and UPDATE.
// A partition's clone of a trigger is left out unless it is enabled differently. Postgres 14 calls such clones internal.
const RULES_SQL = `
  with parts as (select relation, unnest(${treeOf('relation')}) as part from unnest($1::oid[]) relation)
  select relation, kind, name, json_build_object('schema', nspname, 'name', relname) as table,
         enabled in ('A', case when $2 then 'R' else 'O' end) or kind = 'unique index' as fires,
         enabled in ('A', 'R') as "firesForReplicas",
         decides or kind = 'trigger' and not current_setting('track_counts')::bool as "isRefused"
  from (
    select relation, part, tgname as name, tgenabled::text as enabled, tgtype & 3 = 3 as decides,
           case when tgisinternal and tgconstraint <> 0 and tgfoid < 10000 then 'foreign key' else 'trigger' end as kind
    from parts join pg_trigger t on tgrelid = part where tgtype & 28 <> 0
      and (part = relation or not exists (select from pg_trigger where oid = t.tgparentid and tgenabled = t.tgenabled))
    union all
    select ev_class, ev_class, rulename, ev_enabled::text, true, 'rule' from pg_rewrite where ev_class = any ($1) and ev_type <> '1'
    union all
    select distinct relation, relation, ''::name, 'A', false, 'unique index' from parts join pg_index on indrelid = part
    where not indisprimary and (indisunique or indisexclusion)
  ) rules join pg_class c on c.oid = part join pg_namespace n on n.oid = c.relnamespace where enabled <> 'D' order by name`;

export async function readUserRules(
  client: pg.Client,
  oids: number[],
  mode: ReplicaMode,
): Promise<(UserRule & { relation: number })[]> {
  const query = { name: 'read_user_rules', text: RULES_SQL, values: [oids, mode.isUsed] };
  return (await client.query<UserRule & { relation: number }>(query)).rows;
}

export const GRANT_ADVICE =
  'Let the role write as a subscription does, by running this at the destination as a superuser.';

/** How to keep these triggers or rules from firing for replicated rows, and if possible for those alone. */
export function silencing(rules: UserRule[], mode: ReplicaMode): { fix: string; sql: string } {
  const makeOrdinary = rules
    .filter(({ firesForReplicas }) => firesForReplicas)
    .map(({ kind, name, table }) => `alter table ${quoteTable(table)} enable ${kind} ${quoteName(name)};`);
  if (mode.grantSql === undefined)
    return {
      fix: 'Run this at the destination, so that it fires for your own writes only.',
      sql: makeOrdinary.join('\n'),
    };
  return { fix: `${GRANT_ADVICE} Otherwise disable it there.`, sql: [mode.grantSql, ...makeOrdinary].join('\n') };
}

export function findRefusals(target: TableName, rules: UserRule[], mode: ReplicaMode): DestinationProblem[] {
  return rules
    .filter(({ fires, isRefused }) => fires && isRefused)
    .map((rule) => ({
      code: 'destination_trigger',
      message: `The ${rule.kind} "${rule.name}" on the destination's ${tableLabel(target)} fires for replicated rows, and could change them.`,
      ...silencing([rule], mode),
    }));
}

/** The triggers and rules that users may expect to fire, and that replica mode keeps from it. */
export function findSilenced(target: TableName, rules: UserRule[], mode: ReplicaMode): DestinationProblem[] {
  return rules
    .filter(({ fires, kind }) => mode.isUsed && !fires && kind !== 'foreign key')
    .map(({ kind, name, table, isRefused }) => ({
      code: 'destination_trigger_silent',
      message: `The ${kind} "${name}" on the destination's ${tableLabel(target)} does not fire for replicated rows, as under a subscription.`,
      ...(isRefused
        ? { fix: 'It could change those rows. It still fires for your own writes.' }
        : {
            fix: 'If it should, and it writes to no replicated table, enable it at the destination.',
            sql: `alter table ${quoteTable(table)} enable always trigger ${quoteName(name)};`,
          }),
    }));
}
