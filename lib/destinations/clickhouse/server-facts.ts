import type { Connection } from './connection';
import { explainFailure } from './errors';
import type { Objection } from './names';
import { quoteText } from './sql';
import { ALL_YEARS, FEW_YEARS, valueTypeNamed, type Years } from './value-types';

const OLDEST = { year: 25, month: 3 };
/** Those that give tables UUIDs and can exchange two at once. */
const DATABASE_ENGINES = ['Atomic', 'Shared'];

export interface ServerFacts {
  version: string;
  user: string;
  /** Empty where it has none, and in ClickHouse Cloud, where any of several servers may answer. */
  serverUuid: string;
  /** Empty where the database does not exist. */
  databaseEngine: string;
}

export async function readServerFacts(connection: Connection): Promise<ServerFacts> {
  const [facts] = await connection.rows<ServerFacts>(
    `select version() as version, currentUser() as user, max(engine) as databaseEngine,
       if(getSetting('cloud_mode') or empty(serverUUID()), '', toString(serverUUID())) as serverUuid
     from system.databases where name = ${quoteText(connection.database)}`,
  );
  if (typeof facts?.version !== 'string') throw explainFailure(undefined);
  return facts;
}

/** Every version stores any number that it is sent as a date, but an older one then shows a wrong date. So this asks. */
export async function readYears(connection: Connection): Promise<Years> {
  const checks = ['date', 'timestamp'].flatMap((type) =>
    ['0001-01-01', '9999-12-31'].map((day) => `startsWith(toString(${valueTypeNamed(type).literal(day)}), '${day}')`),
  );
  const [answer] = await connection.rows<{ holdsAll: number }>(`select ${checks.join(' and ')} as holdsAll`);
  return answer?.holdsAll ? ALL_YEARS : FEW_YEARS;
}

export function validateServer(
  database: string,
  { version, databaseEngine }: ServerFacts,
): (Objection & { code: string }) | undefined {
  const [year = 0, month = 0] = version.split('.').map(Number);
  if (year < OLDEST.year || (year === OLDEST.year && month < OLDEST.month)) {
    const fix = `Upgrade it to ${OLDEST.year.toString()}.${OLDEST.month.toString()} or later.`;
    return { code: 'destination_too_old', message: `ClickHouse ${version} is too old.`, fix };
  }
  if (databaseEngine === '' || DATABASE_ENGINES.includes(databaseEngine)) return undefined;
  return {
    code: 'destination_not_writable',
    message: `The ClickHouse database ${database} has the engine ${databaseEngine}, which Tailrace does not write to.`,
    fix: 'Choose a database with the engine Atomic, or a new name for Tailrace to create.',
  };
}
