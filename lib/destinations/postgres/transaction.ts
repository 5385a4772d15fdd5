import type pg from 'pg';
import { CommitRefused, TryAgain } from '@/lib/engine/contract/errors';
import { allInTransaction } from './errors';
import { assertUnchanged, readFingerprint } from './fingerprint';
import { WriteLedger } from './side-effects';
import type { TargetTable } from './target-table';
import type { ReplicaMode } from './user-rules';

/** One connection's transactions, one after another, each committed only if users' objects have left its rows alone. */
export class Transaction {
  ledger: WriteLedger;
  private begun: Promise<unknown> | undefined;
  private isReplica = false;
  /** With each one's OID on the source. */
  private readonly written = new Map<TargetTable, number>();

  constructor(
    readonly client: pg.Client,
    private readonly mode: ReplicaMode,
  ) {
    this.ledger = new WriteLedger(client);
  }

  /** Always waited for: statements sent behind a BEGIN that failed would each commit on their own. */
  begin(): Promise<unknown> {
    // A deferred constraint would fail the commit, where no table could be blamed for it.
    return (this.begun ??= this.client.query('begin; set constraints all immediate'));
  }

  /** Call, and wait, before writing a table's rows. */
  async beforeWriting(table: TargetTable, sourceOid: number): Promise<void> {
    this.written.set(table, sourceOid);
    this.ledger.watch(table.suspect);
    if (table.rules.length > 0) await this.setReplicaMode(true);
  }

  /** Runs DDL outside replica mode, which would also silence the event triggers that may secure a new table. */
  async define<Result>(work: () => Promise<Result>): Promise<Result> {
    const written = [...this.written.keys()];
    await allInTransaction([assertUnchanged(this.client, written), this.setReplicaMode(false)]);
    const result = await work();
    // The transaction has these tables locked, so any change to them meanwhile is its own.
    await allInTransaction(
      written.map(async (table) => (table.fingerprint = await readFingerprint(this.client, table.oid))),
    );
    return result;
  }

  /** `sendLast` sends the statements that share a round trip with the commit. */
  async commit(sendLast: () => Promise<unknown>[]): Promise<void> {
    const [someOid = 0] = this.written.values();
    const unchanged = (): Promise<void> => assertUnchanged(this.client, [...this.written.keys()]);
    try {
      await this.ledger.check().catch(async (error: unknown) => {
        // A trigger that is newer than what is known of its table would be blamed under another's name.
        if (error instanceof CommitRefused) await unchanged();
        throw error;
      });
      await allInTransaction([unchanged(), ...sendLast(), this.client.query('commit')]);
    } catch (error) {
      throw error instanceof TryAgain ? new CommitRefused(someOid, error) : error;
    }
    this.begun = undefined;
    this.written.clear();
    this.ledger = new WriteLedger(this.client);
  }

  /** For the session and only when it matters, since each change makes Postgres plan every prepared statement anew. */
  private async setReplicaMode(isReplica: boolean): Promise<void> {
    if (isReplica === this.isReplica || !this.mode.isSettable) return;
    this.isReplica = isReplica;
    await this.client.query(`set session_replication_role = ${isReplica ? 'replica' : 'origin'}`);
  }
}
