import { DrizzleQueryError } from 'drizzle-orm';
import pg from 'pg';

/** Its message is one line for the operator. */
export class StoreError extends Error {}

export class WrongKeyError extends StoreError {}

/** Drizzle's wrapper quotes the query's parameters, which may be secrets. */
function underlyingError(error: unknown): unknown {
  return error instanceof DrizzleQueryError ? error.cause : error;
}

export function describeError(thrown: unknown): string {
  const error = underlyingError(thrown);
  // A host with several addresses fails with one error for each, and no message of its own.
  if (error instanceof AggregateError) return describeError(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

export function violatedConstraint(thrown: unknown): string | undefined {
  const error = underlyingError(thrown);
  return error instanceof pg.DatabaseError ? error.constraint : undefined;
}
