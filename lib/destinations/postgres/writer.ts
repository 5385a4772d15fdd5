import type pg from 'pg';
import type { NetChanges } from '@/lib/engine/contract/changes';
import type { Progress, Writer } from '@/lib/engine/contract/destination';
import type { CopyText } from '@/lib/engine/contract/loading';
import { keyColumns, type TableShape } from '@/lib/model/tables/table-shape';
import { closeConnection } from '@/lib/postgres/connection/connection';
import type { Tuple } from '@/lib/postgres/protocol/tuple';
import { alterTable } from './alter-table';
import { TableApplier } from './apply-changes';
import { declareColumns } from './column-types';
import { copyFormatOf } from './copy-format';
import { destinationName } from './definition';
import { alteredMeanwhile, asDestination, unlessGone } from './errors';
import { loadTable } from './load-table';
import { mergeRows } from './merge-rows';
import { confirmClaim } from './ownership';
import { holdEpoch, saveCheckpoint, saveRecords } from './progress';
import { stageRows } from './staging-table';
import { assertColumnsFit, readTargetTable, type TargetTable } from './target-table';
import { Transaction } from './transaction';
import type { WriterContext } from './writer-context';

/** Each prepared statement holds memory in the destination's backend for as long as the connection lasts. */
const MOST_PREPARED_TABLES = 500;

export class PostgresWriter implements Writer {
  readonly overlapsTables = true;
  /** A row that moves keeps the values in users' own columns. */
  readonly wantsEveryMove = true;
  readonly loadFormat = copyFormatOf;
  private readonly transaction: Transaction;
  private readonly appliers = new Map<number, TableApplier>();
  private preparedCount = 0;
  /** Keeps tables in the order of their calls, also where one has to be prepared first. */
  private lastTurn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly client: pg.Client,
    private readonly context: WriterContext,
  ) {
    this.transaction = new Transaction(client, context.replicaMode);
  }

  apply(shape: TableShape, changes: NetChanges): Promise<Tuple[]> {
    const turn = this.lastTurn.then(() => this.prepare(shape));
    const applied = turn.then((applier) => applier.apply(changes));
    // A foreign key to this table may need the rows that it inserts late, on finding that they are not there to update.
    this.lastTurn = turn.then((applier) => (applier.mindsOrder ? applied : undefined));
    this.lastTurn.catch(() => undefined);
    return asDestination(() => unlessGone(applied, alteredMeanwhile));
  }

  alter(from: TableShape, to: TableShape): Promise<void> {
    return this.write(() => this.transaction.define(() => alterTable(this.client, this.context, from, to)));
  }

  load(shape: TableShape, parts: CopyText[], previous?: TableShape): Promise<void> {
    return asDestination(() => loadTable(this.transaction, this.context, shape, parts, previous));
  }

  replaceWhere(shape: TableShape, condition: string, rows: CopyText): Promise<void> {
    const { transaction, context } = this;
    return this.write(async () => {
      const target = await this.readTarget(shape);
      const columns = await declareColumns(this.client, shape.columns);
      const staging = await stageRows(transaction, context, {
        shape,
        columns,
        parts: [rows],
        format: 'text',
        isScratch: true,
      });
      const isKeyed = shape.key.length > 0;
      const identity = isKeyed ? keyColumns(shape) : shape.columns;
      await mergeRows(transaction, { shape, staging, target, identity, isIdentityUnique: isKeyed, condition });
      await confirmClaim(this.client, target);
    });
  }

  commit({ checkpoint, records }: Progress): Promise<void> {
    const { client, context } = this;
    const owner = context.assignment;
    return this.write(() =>
      this.transaction.commit(() => [
        checkpoint === undefined ? holdEpoch(client, owner) : saveCheckpoint(client, owner, checkpoint),
        saveRecords(client, owner, records),
      ]),
    );
  }

  close(): void {
    closeConnection(this.client);
  }

  private write<Result>(work: () => Promise<Result>): Promise<Result> {
    return asDestination(async () => {
      await this.transaction.begin();
      return work();
    });
  }

  private async readTarget(shape: TableShape): Promise<TargetTable> {
    const table = await confirmClaim(this.client, destinationName(this.context.schemaPrefix, shape));
    const target = await readTargetTable(this.client, this.context, table, shape);
    await assertColumnsFit(this.client, table, shape, target.columns);
    return target;
  }

  private async prepare(shape: TableShape): Promise<TableApplier> {
    await this.transaction.begin();
    let applier = this.appliers.get(shape.oid);
    if (applier?.shape !== shape) {
      const preparedAs = this.preparedCount < MOST_PREPARED_TABLES ? `table ${this.preparedCount++}` : undefined;
      applier = new TableApplier(this.transaction, await this.readTarget(shape), shape, preparedAs);
      this.appliers.set(shape.oid, applier);
    }
    await this.transaction.beforeWriting(applier.target, shape.oid);
    return applier;
  }
}
