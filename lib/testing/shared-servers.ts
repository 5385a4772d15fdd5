import { inject } from 'vitest';
import { TestDatabase } from './test-database';

// Tests use these servers at the same time: never stop or reconfigure them, and expect others' WAL and slots.

/** The major version of Postgres that the tests run on. */
export function postgresMajor(): number {
  return Math.floor(inject('sharedServers').version / 10_000);
}

function newDatabase(port: number, clause = ''): Promise<TestDatabase> {
  // The default since Postgres 15 writes the whole template to the WAL, for every slot to read.
  return new TestDatabase(port).newDatabase(postgresMajor() >= 15 ? `${clause} strategy file_copy` : clause);
}

/** Within one test file, always on the same server. */
export function newSourceDatabase(clause?: string): Promise<TestDatabase> {
  const { sourcePorts } = inject('sharedServers');
  return newDatabase(sourcePorts[Number(process.env.VITEST_POOL_ID) % sourcePorts.length], clause);
}

/** Also the place for a state store. */
export function newDestinationDatabase(clause?: string): Promise<TestDatabase> {
  return newDatabase(inject('sharedServers').destinationPort, clause);
}
