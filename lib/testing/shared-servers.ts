import { inject } from 'vitest';
import { TestDatabase } from './test-database';

// Test files use these two servers at the same time: never stop or reconfigure them, and expect others' WAL and slots.

export function newSourceDatabase(clause?: string): Promise<TestDatabase> {
  return new TestDatabase(inject('sharedPorts').source).newDatabase(clause);
}

/** Also the place for a state store. */
export function newDestinationDatabase(clause?: string): Promise<TestDatabase> {
  return new TestDatabase(inject('sharedPorts').destination).newDatabase(clause);
}
