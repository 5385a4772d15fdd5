import { randomInt } from 'node:crypto';

/** Runs a statement, and gives its rows. */
export type Ask = (sql: string) => Promise<unknown[]>;

/** Does some work in one transaction on a server. */
export type Visit = <Result>(work: (ask: Ask) => Promise<Result>) => Promise<Result>;

const randomKey = (): number => randomInt(1, 2 ** 31);

interface Server {
  systemIdentifier: string;
  isStandby: boolean;
  hasLock: boolean;
}

/**
 * Whether two ways in lead to one running server. Nothing that is stored can tell, since a clone, a restored backup and
 * a promoted standby all keep the system identifier and every OID. Locks live in memory only, so this takes an advisory
 * lock through one and looks for it through the other. Neither needs a grant, and `pg_locks` covers every database.
 *
 * A standby counts as its primary: it holds the same data, and the two may change places at any time.
 */
export function isSameServer(first: Visit, second: Visit): Promise<boolean> {
  const [classId, objectId] = [randomKey(), randomKey()];
  const look = async (ask: Ask): Promise<Server> => {
    const [server] = await ask(`
      select system_identifier::text as "systemIdentifier", pg_catalog.pg_is_in_recovery() as "isStandby",
        exists (select from pg_catalog.pg_locks
                where locktype = 'advisory' and classid = ${classId} and objid = ${objectId}) as "hasLock"
      from pg_catalog.pg_control_system()`);
    return server as Server;
  };
  return first(async (ask) => {
    await ask(`select pg_catalog.pg_advisory_xact_lock(${classId}, ${objectId})`);
    const other = await second(look);
    // This comes last, and so fails if the session has ended meanwhile and taken its lock with it.
    const own = await look(ask);
    return other.hasLock || (own.systemIdentifier === other.systemIdentifier && (own.isStandby || other.isStandby));
  });
}
