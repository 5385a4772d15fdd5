import { randomInt } from 'node:crypto';

/** Runs a statement, and gives its rows. */
export type Ask = (sql: string) => Promise<unknown[]>;

/** Does some work in one transaction on a server. */
export type Visit = <Result>(work: (ask: Ask) => Promise<Result>) => Promise<Result>;

const randomKey = (): number => randomInt(1, 2 ** 31);

/**
 * Whether two ways in lead to one running server. Nothing that is stored can tell, since a clone, a restored backup and
 * a promoted standby all keep the system identifier and every OID. Locks live in memory only, so this takes an advisory
 * lock through one and looks for it through the other. Neither needs a grant, and `pg_locks` covers every database.
 */
export function isSameServer(first: Visit, second: Visit): Promise<boolean> {
  const [classId, objectId] = [randomKey(), randomKey()];
  return first(async (ask) => {
    await ask(`select pg_catalog.pg_advisory_xact_lock(${classId}, ${objectId})`);
    const seen = await second((askOther) =>
      askOther(
        `select from pg_catalog.pg_locks where locktype = 'advisory' and classid = ${classId} and objid = ${objectId}`,
      ),
    );
    // A session that ended meanwhile has taken its lock with it, and must not pass for another server.
    await ask('select');
    return seen.length > 0;
  });
}
