import type { Claim, Claims } from './claims';
import type { Connection } from './connection';
import type { RowNumbers } from './row-batch';
import type { StateTable } from './state-table';

/** What the writers and snapshots of one opened destination share. */
export interface Context {
  pipelineId: string;
  connection: Connection;
  state: StateTable;
  claims: Claims;
  numbers: RowNumbers;
  /** Open snapshots, each of which is told before a table changes. They never reject. */
  beforeChange: Set<(claim: Claim) => Promise<void>>;
}
