import { AlreadyFailed, CopyNeeded, DestinationDown } from '@/lib/engine/contract/destination';
import { concernsWholeServer, diagnose, errorCode } from '@/lib/postgres/diagnose';
import { SQLSTATE } from '@/lib/postgres/sqlstate';

/** In a failed transaction a statement is refused, and so is unknown to a second use of it that was already sent. */
const AFTERMATH = [SQLSTATE.inFailedSqlTransaction, SQLSTATE.invalidSqlStatementName];

/** Waits for statements that were sent together, and throws the failure that caused any others. */
export async function allInTransaction<Results extends readonly unknown[]>(statements: {
  [Index in keyof Results]: Promise<Results[Index]>;
}): Promise<Results> {
  const failures = (await Promise.allSettled(statements)).filter((one) => one.status === 'rejected');
  const cause = failures.find(({ reason }) => !AFTERMATH.includes(errorCode(reason) ?? '')) ?? failures[0];
  if (cause) throw cause.reason;
  return Promise.all(statements);
}

/** Runs `work`, and turns what it throws into the errors of the destination contract. */
export async function asDestination<Result>(work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof CopyNeeded) throw error;
    if (errorCode(error) === SQLSTATE.inFailedSqlTransaction)
      throw new AlreadyFailed('An earlier statement had failed.');
    const explained = diagnose(error, 'destination');
    throw concernsWholeServer(error) ? new DestinationDown(explained.details, { cause: error }) : explained;
  }
}
