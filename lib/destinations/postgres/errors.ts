import { CopyNeeded, DestinationDown } from '@/lib/engine/contract/destination';
import { concernsWholeServer, diagnose } from '@/lib/postgres/diagnose';

/** Runs `work`, and turns what it throws into the errors of the destination contract. */
export async function asDestination<Result>(work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof CopyNeeded) throw error;
    const explained = diagnose(error, 'destination');
    throw concernsWholeServer(error) ? new DestinationDown(explained.details, { cause: error }) : explained;
  }
}
