import type pg from 'pg';
import type { CopyText, NetChanges, Progress, Writer } from '@/lib/engine/contract/destination';
import type { TableShape } from '@/lib/model/table-shape';
import { closeConnection } from '@/lib/postgres/connection';
import { quoteTable } from '@/lib/postgres/identifiers';
import type { Tuple } from '@/lib/postgres/protocol/tuple';
import { alterTable } from './alter-table';
import { TableApplier } from './apply-changes';
import { copyIn } from './copy-in';
import { asDestination } from './errors';
import { loadTable, type WriterContext } from './load-table';
import { destinationName } from './names';
import { confirmClaim } from './ownership';
import { holdEpoch, saveCheckpoint, saveRecords } from './progress';
import { copyInto } from './row-statements';

/** Each prepared statement holds memory in the destination's backend for as long as the connection lasts. */
const MOST_PREPARED_TABLES = 500;

export class PostgresWriter implements Writer {
  private readonly appliers = new Map<number, TableApplier>();
  private preparedCount = 0;
  private inTransaction = false;

  constructor(
    private readonly client: pg.Client,
    private readonly context: WriterContext,
  ) {}

  apply(shape: TableShape, changes: NetChanges): Promise<Tuple[]> {
    return this.write(async () => {
      const applier = this.appliers.get(shape.oid);
      return (applier?.shape === shape ? applier : await this.prepare(shape)).apply(changes);
    });
  }

  alter(from: TableShape, to: TableShape): Promise<void> {
    return this.write(() => alterTable(this.client, this.context, from, to));
  }

  load(shape: TableShape, parts: CopyText[]): Promise<void> {
    return asDestination(() => loadTable(this.client, this.context, shape, parts, () => this.begin()));
  }

  replaceWhere(shape: TableShape, condition: string, rows: CopyText): Promise<void> {
    return this.write(async () => {
      const target = destinationName(this.context.schemaPrefix, shape);
      await this.client.query(`delete from ${quoteTable(target)} where ${condition}`);
      await copyIn(this.client, copyInto(target, shape), rows);
      await confirmClaim(this.client, target);
    });
  }

  commit({ checkpoint, records }: Progress): Promise<void> {
    return this.write(async () => {
      const owner = this.context.assignment;
      if (checkpoint === undefined) await holdEpoch(this.client, owner);
      else await saveCheckpoint(this.client, owner, checkpoint);
      await saveRecords(this.client, owner, records);
      await this.client.query('commit');
      this.inTransaction = false;
    });
  }

  close(): void {
    closeConnection(this.client);
  }

  private async begin(): Promise<void> {
    // A deferred constraint would fail the commit, where no table could be blamed for it.
    if (!this.inTransaction) await this.client.query('begin; set constraints all immediate');
    this.inTransaction = true;
  }

  private write<Result>(work: () => Promise<Result>): Promise<Result> {
    return asDestination(async () => {
      await this.begin();
      return work();
    });
  }

  private async prepare(shape: TableShape): Promise<TableApplier> {
    const target = destinationName(this.context.schemaPrefix, shape);
    const preparedAs = this.preparedCount < MOST_PREPARED_TABLES ? `table ${this.preparedCount++}` : undefined;
    const applier = await TableApplier.open(this.client, target, shape, preparedAs);
    this.appliers.set(shape.oid, applier);
    return applier;
  }
}
