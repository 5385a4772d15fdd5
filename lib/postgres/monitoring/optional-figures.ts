// Managed services refuse some of Postgres's monitoring functions: Aurora has no pg_stat_wal or pg_stat_wal_receiver, and
// no pg_current_wal_lsn() without logical WAL. An administrator can revoke any of them too. One such call fails its whole
// statement, even from a CASE branch that is not taken, and no catalog says which calls will fail. So we try them.
import pg from 'pg';
import { onlyRow } from '../only-row';

/** Each refusal is an error in the server's log, so it is remembered for a while. */
const ASK_AGAIN_AFTER_MS = 300_000;

/** The SQLSTATE classes that are about the moment and not the call: connections, rollbacks, resources and cancellations. */
const PASSING_ERROR = /^(08|40|53|57|55P03)/;

/** A scalar SQL expression that can run by itself, with the type that it has also where it is unknown. */
export interface Figure {
  sql: string;
  type: string;
}

const refusals = new WeakMap<pg.Client, Map<string, number>>();

function isRefusal(error: unknown): boolean {
  return error instanceof pg.DatabaseError && !PASSING_ERROR.test(error.code ?? '');
}

/**
 * Gives the one row of a statement. Each figure that the statement passes through `optional` is NULL if the server
 * refuses it. The client must not be in a transaction, which a refusal would abort.
 */
export async function readWithOptionalFigures<Row extends pg.QueryResultRow>(
  client: pg.Client,
  statement: (optional: (figure: Figure) => string) => string,
): Promise<Row> {
  const refusedAtMs = refusals.get(client) ?? new Map<string, number>();
  refusals.set(client, refusedAtMs);
  const asked = new Set<string>();
  const optional = ({ sql, type }: Figure): string => {
    if (Date.now() - (refusedAtMs.get(sql) ?? 0) < ASK_AGAIN_AFTER_MS) return `null::${type}`;
    asked.add(sql);
    return `(${sql})::${type}`;
  };
  try {
    return onlyRow(await client.query<Row>(statement(optional)));
  } catch (error) {
    if (!isRefusal(error)) throw error;
  }
  for (const sql of asked) {
    await client.query(`select (${sql})`).catch((error: unknown) => {
      if (!isRefusal(error)) throw error;
      refusedAtMs.set(sql, Date.now());
    });
  }
  return onlyRow(await client.query<Row>(statement(optional)));
}
