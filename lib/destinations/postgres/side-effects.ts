// What a trigger or a cascading foreign key will write cannot be read from the catalog. But Postgres counts the rows
// that a session writes to each table, so what they did write can be told from Tailrace's own before it is committed.
import { isDeepStrictEqual } from 'node:util';
import type pg from 'pg';
import { CommitRefused } from '@/lib/engine/contract/errors';
import type { DiagnosedError } from '@/lib/model/failure';
import { isSameTable, tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { quoteName, quoteTable } from '@/lib/postgres/identifiers';
import { allInTransaction, asError } from './errors';
import { IDLE_CLAIMS } from './ownership';
import { lineageOf, treeOf } from './stored-table';
import { GRANT_ADVICE, silencing, type ReplicaMode, type UserRule } from './user-rules';

/** A foreign key through which a change of some table reaches this one, directly or by way of others. */
export interface Cascade extends TableName {
  /** The replicated table that is reached, or else the plain table or partition. The name is that of the key's table. */
  relation: number;
  constraint: string;
  /** The key acts on a delete, and no pipeline writes this table. */
  endangersUsersRows: boolean;
}

/** A destination table, with all that may write elsewhere when it is written. */
export interface Suspect {
  /** On the source. */
  sourceOid: number;
  target: TableName;
  triggers: UserRule[];
  cascades: Cascade[];
  mode: ReplicaMode;
}

export async function readCascades(client: pg.Client, oid: number): Promise<Cascade[]> {
  const { rows } = await client.query<Cascade>(
    `with recursive reached (part, via) as (
       select unnest(${treeOf('$1')}), null::oid
       union
       select unnest(${treeOf('conrelid')}), k.oid from reached
       join pg_constraint k on confrelid = any (${lineageOf('part')}) and conparentid = 0
         and (confdeltype in ('c', 'n', 'd') or confupdtype in ('c', 'n', 'd')))
     select distinct coalesce(owned, part) as relation, conname as constraint, nspname as schema, c.relname as name,
            confdeltype in ('c', 'n', 'd') and part <> all (${treeOf('$1')}) and owned is null as "endangersUsersRows"
     from reached join pg_class p on p.oid = part and p.relkind <> 'p' join pg_constraint k on k.oid = via
     join pg_class c on c.oid = conrelid join pg_namespace n on n.oid = c.relnamespace,
       lateral (select min(relation::oid) from _tailrace.owned_tables where relation = any (${lineageOf('part')})) o (owned)`,
    [oid],
  );
  return rows;
}

export interface Writes {
  deleted: number;
  /** Inserted or updated. */
  stored: number;
}

const noWrites = (): Writes => ({ deleted: 0, stored: 0 });

/** For the given tables or else all that are claimed, counts that rise with every row written. They may start above zero. */
async function countWrites(client: pg.Client, oids?: number[]): Promise<Map<number, Writes>> {
  const tables = oids ? 'unnest($1::oid[]) oid' : '(select relation::oid as oid from _tailrace.owned_tables) owned';
  const { rows } = await client.query<Writes & { oid: number }>(
    `select oid, deleted, stored from ${tables}, lateral (
       select sum(pg_stat_get_xact_tuples_deleted(part))::float8 as deleted,
              sum(pg_stat_get_xact_tuples_inserted(part) + pg_stat_get_xact_tuples_updated(part))::float8 as stored
       from unnest(${treeOf('oid')}) part
     ) counted where deleted + stored > 0`,
    oids && [oids],
  );
  return new Map(rows.map(({ oid, ...writes }) => [oid, writes]));
}

function cascadeRefused({ target, mode }: Suspect, cascade: Cascade, harm: string): DiagnosedError {
  return asError({
    code: 'destination_cascade',
    message: `The foreign key "${cascade.constraint}" at the destination would carry a change of ${tableLabel(target)} over to ${tableLabel(cascade)}, ${harm}.`,
    ...(mode.grantSql === undefined
      ? {
          fix: 'Drop that foreign key at the destination.',
          sql: `alter table ${quoteTable(cascade)} drop constraint ${quoteName(cascade.constraint)};`,
        }
      : { fix: `${GRANT_ADVICE} Otherwise drop that foreign key.`, sql: mode.grantSql }),
  });
}

/**
 * Sends a statement that deletes rows for another reason than a DELETE on the source: to empty a table, to change a
 * key, or to copy it. Whoever declared ON DELETE CASCADE did not mean those, so it fails if a user's table is reached.
 */
export async function sparingUsersRows<Result>(
  client: pg.Client,
  suspect: Suspect | undefined,
  send: () => Promise<Result>,
): Promise<Result> {
  const cascades = suspect?.cascades.filter(({ endangersUsersRows }) => endangersUsersRows) ?? [];
  if (!suspect || cascades.length === 0) return send();
  const oids = cascades.map(({ relation }) => relation);
  const [before, result, after] = await allInTransaction([
    countWrites(client, oids),
    send(),
    countWrites(client, oids),
  ] as const);
  const reached = cascades.find(({ relation }) => !isDeepStrictEqual(before.get(relation), after.get(relation)));
  if (reached) throw cascadeRefused(suspect, reached, 'where it would delete or change rows that are not replicated');
  return result;
}

/**
 * Compares, over one transaction, the rows written to replicated tables with those that Tailrace answers for. A
 * delete that the source cascaded too evens out, as it is also sent, and counts although it finds nothing.
 */
export class WriteLedger {
  private readonly suspects = new Set<Suspect>();
  private readonly expected = new Map<number, Writes>();
  private readonly baselines: Promise<Map<number, Writes>>[] = [];

  constructor(private readonly client: pg.Client) {}

  /** Call before writing a table. Until the first suspect, nothing is counted and nothing is asked of the server. */
  watch(suspect: Suspect | undefined): void {
    if (!suspect) return;
    if (this.suspects.size === 0) this.keep(countWrites(this.client));
    this.suspects.add(suspect);
  }

  /** Where to add up a statement's writes. Call as it is sent, since that decides whether the server's counts include it. */
  accountOf(relation: number): Writes {
    const account = this.expected.get(relation) ?? noWrites();
    if (this.suspects.size > 0) this.expected.set(relation, account);
    return account;
  }

  /** Whether a cascade from a table that this transaction has written could have changed that one. */
  mayHaveReached(relation: number): boolean {
    return [...this.suspects].some(({ cascades }) => cascades.some((cascade) => cascade.relation === relation));
  }

  /** Call after emptying a table: whoever removed its rows, it is right now. */
  settle(relation: number): void {
    if (this.suspects.size === 0) return;
    this.expected.set(relation, noWrites());
    this.keep(countWrites(this.client, [relation]));
  }

  /** Throws CommitRefused if anything else has written to a table that a pipeline is keeping up to date. */
  async check(): Promise<void> {
    if (this.suspects.size === 0) return;
    const [now, ...baselines] = await allInTransaction([countWrites(this.client), ...this.baselines]);
    const before = new Map(baselines.flatMap((baseline) => [...baseline]));
    const surplus = [...now].filter(([oid, writes]) =>
      (['deleted', 'stored'] as const).some(
        (kind) => writes[kind] - (before.get(oid)?.[kind] ?? 0) > (this.expected.get(oid)?.[kind] ?? 0),
      ),
    );
    if (surplus.length === 0) return;
    const { rows } = await this.client.query<TableName & { relation: number }>(
      `select relation::oid, schema_name as schema, table_name as name from _tailrace.owned_tables
       where relation = any ($1::oid[]) and (relation = any ($2::oid[]) or (pipeline_id, schema_name, table_name) not in (${IDLE_CLAIMS}))`,
      [surplus.map(([oid]) => oid), [...this.expected.keys()]],
    );
    if (rows[0]) throw blame([...this.suspects], rows[0]);
  }

  /** Its failure is the transaction's, which some statement that is awaited reports too. */
  private keep(baseline: Promise<Map<number, Writes>>): void {
    baseline.catch(() => undefined);
    this.baselines.push(baseline);
  }
}

function triggerRefused({ target, triggers, mode }: Suspect, victim: TableName): DiagnosedError {
  const names = triggers.map(({ name }) => `"${name}"`).join(' or ');
  return asError({
    code: 'destination_trigger',
    message: `The trigger ${names} on the destination's ${tableLabel(target)} fires for replicated rows, and would change rows of ${tableLabel(victim)}, which is replicated.`,
    ...silencing(triggers, mode),
  });
}

/** The counts do not say who wrote. A table that is blamed wrongly is retried alone, and then passes. */
function blame(suspects: Suspect[], victim: TableName & { relation: number }): CommitRefused {
  const reaching = ({ cascades }: Suspect): Cascade | undefined =>
    cascades.find(({ relation }) => relation === victim.relation);
  const suspect = (suspects.find((one) => reaching(one) && !isSameTable(one.target, victim)) ??
    suspects.find(({ triggers }) => triggers.length > 0) ??
    suspects[0]) as Suspect;
  const isTriggered = suspect.triggers.length > 0 && (isSameTable(suspect.target, victim) || !reaching(suspect));
  // A cascade that does not reach the victim itself has set off a trigger on a table that it does reach.
  const cascade = isTriggered ? undefined : (reaching(suspect) ?? suspect.cascades[0]);
  const cause = cascade
    ? cascadeRefused(
        suspect,
        cascade,
        'beyond what has arrived from the source. If the source made that change too, the table goes on by itself',
      )
    : triggerRefused(suspect, victim);
  return new CommitRefused(suspect.sourceOid, cause);
}
