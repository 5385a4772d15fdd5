import type pg from 'pg';
import { writesOnly, type NetChanges, type TargetShape } from '@/lib/engine/contract/changes';
import type { Progress, Writer } from '@/lib/engine/contract/destination';
import { CopyNeeded, TryAgain } from '@/lib/engine/contract/errors';
import type { HistoryRows, HistoryStamp } from '@/lib/engine/contract/keeping';
import type { CopyText } from '@/lib/engine/contract/loading';
import type { KeyRange } from '@/lib/model/tables/key-range';
import { keyColumns, type TableShape } from '@/lib/model/tables/table-shape';
import { closeConnection } from '@/lib/postgres/connection/connection';
import { errorCode } from '@/lib/postgres/connection/diagnose';
import type { Tuple } from '@/lib/postgres/protocol/tuple';
import type { Conversion } from '@/lib/postgres/published-values';
import { SQLSTATE } from '@/lib/postgres/sqlstate';
import { alterTable } from './alter-table';
import { TableApplier } from './apply-changes';
import { convertColumns } from './convert-columns';
import { copyFormatOf } from './copy-format';
import { allInTransaction, alteredMeanwhile, asDestination, explainMissingKey, unlessGone } from './errors';
import { findTable } from './find-table';
import { dropFormerEnums, followEnums, hasEnum } from './follow-enums';
import { appendPartialRows, settleHistory } from './history';
import { TableLoader } from './load-table';
import { mergeRows } from './merge-rows';
import { InPlaceLoader } from './move/in-place-loader';
import { holdEpoch, saveCheckpoint, saveRecords } from './progress';
import { explainRefusal } from './refused-rows';
import { removeRows } from './remove-rows';
import { assertColumnsFit, readTargetTable, type TargetTable } from './target-table';
import { Transaction } from './transaction';
import type { Reshaping } from './upkeep/index-net';
import type { RowFinder } from './upkeep/row-finder';
import { assertNoneRemade, asStored, DROPPED, noteDifferences } from './users-migrations';
import type { WriterContext } from './writer-context';

/** Each prepared statement holds memory in the destination's backend for as long as the connection lasts. */
const MOST_PREPARED_TABLES = 500;

export class PostgresWriter implements Writer {
  readonly overlapsTables = true;
  /** A row that moves keeps the values in users' own columns. */
  readonly wantsEveryMove = true;
  readonly loadFormat = copyFormatOf;
  private readonly transaction: Transaction;
  private readonly loader: TableLoader;
  private readonly appliers = new Map<number, { given: TargetShape; applier: TableApplier }>();
  /** The tables in `reinserted` that go back to plain updates after this transaction, as their triggers would tell. */
  private readonly reinsertedOnce = new Set<number>();
  private preparedCount = 0;
  /** The open transaction may have taken the last column off an enum. */
  private mayFreeEnums = false;
  /** Keeps tables in the order of their calls, also where one has to be prepared first. */
  private lastTurn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly client: pg.Client,
    private readonly context: WriterContext,
  ) {
    this.transaction = new Transaction(client, context.replicaMode);
    const { schemaCarrier } = context;
    this.loader = schemaCarrier
      ? new InPlaceLoader(this.transaction, context, schemaCarrier)
      : new TableLoader(this.transaction, context);
  }

  apply(shape: TargetShape, changes: NetChanges): Promise<Tuple[]> {
    const turn = this.lastTurn.then(() =>
      allInTransaction([this.prepare(shape), this.context.rowFinders.find(this.client, shape, changes)] as const),
    );
    const applied = turn.then(([applier, finder]) => this.applyWith(applier, changes, finder));
    // A foreign key to this table may need the rows that it inserts late, on finding that they are not there to update.
    this.lastTurn = turn.then(([applier]) => (applier.hasEffects ? applied : undefined));
    this.lastTurn.catch(() => undefined);
    return this.explaining(shape, () => unlessGone(applied, alteredMeanwhile).catch(explainMissingKey)).catch(
      this.blameIndexes(shape),
    );
  }

  alter(from: TargetShape, to: TargetShape): Promise<void> {
    return this.write(async () => {
      const { root } = await alterTable(this.transaction, this.context, from, to);
      // The columns of the other partitions have changed with it.
      for (const [oid, { applier }] of root ? this.appliers : [])
        if (applier.target.root?.oid === root?.oid) this.appliers.delete(oid);
    }).catch(this.blameIndexes(to, { previous: from }));
  }

  followEnums(previous: TargetShape, shape: TargetShape): Promise<void> {
    return asDestination(async () => {
      const table = await findTable(this.client, this.context, previous);
      await followEnums(this.client, this.context, { shape, previous, table });
    });
  }

  load(shape: TableShape, parts: CopyText[], previous?: TableShape, isRestart?: boolean): Promise<void> {
    this.mayFreeEnums ||= hasEnum(previous);
    return this.explaining(shape, () => this.loader.load(shape, parts, previous, isRestart)).catch(
      this.blameIndexes(shape, { previous }),
    );
  }

  createStaging(shape: TableShape, previous?: TableShape): Promise<void> {
    return asDestination(() => this.loader.createStaging(shape, previous));
  }

  appendToStaging(shape: TableShape, parts: CopyText[]): Promise<void> {
    return asDestination(() => this.loader.appendToStaging(shape, parts));
  }

  sealStaging(shape: TableShape): Promise<void> {
    return this.write(() => this.loader.sealStaging(shape));
  }

  publishStaging(shape: TableShape, previous?: TableShape, isRestart?: boolean): Promise<void> {
    this.mayFreeEnums ||= hasEnum(previous);
    return this.explaining(shape, () => this.loader.publishStaging(shape, previous, isRestart)).catch(
      this.blameIndexes(shape, { previous }),
    );
  }

  replaceWhere(given: TargetShape, condition: string, rows: CopyText): Promise<void> {
    return this.explaining(given, async () => {
      await this.transaction.begin();
      const { shape, target } = await this.readTarget(given);
      const staging = await this.loader.stageForComparing(shape, target.schema, rows);
      const isKeyed = shape.key.length > 0;
      const identity = isKeyed ? keyColumns(shape) : shape.columns;
      await mergeRows(this.transaction, { shape, staging, target, identity, isIdentityUnique: isKeyed, condition });
      await this.confirmTarget(shape, target);
    }).catch(this.blameIndexes(given));
  }

  remove(given: TargetShape, range: KeyRange, counts: Map<bigint, number>): Promise<void> {
    return this.write(async () => {
      const { shape, target } = await this.prepare(given);
      if (shape.columns.some(({ name }) => name === DROPPED))
        throw new CopyNeeded('One of its columns is gone from the destination.');
      await unlessGone(removeRows(this.transaction, target, { shape, range, counts }), alteredMeanwhile);
      await this.confirmTarget(shape, target);
    });
  }

  async appendHistory(table: TableShape, history: TableShape, { whole, partial }: HistoryRows): Promise<void> {
    await this.apply(history, writesOnly([], whole, false));
    if (partial.length === 0) return;
    await this.write(async () => {
      const [from, into] = [await this.prepare(table), await this.prepare(history)];
      await unlessGone(appendPartialRows(this.transaction, from, into, partial), alteredMeanwhile);
      await this.confirmTarget(history, into.target);
    });
  }

  settleHistory(shape: TableShape, history: TableShape, stamp: HistoryStamp): Promise<void> {
    return this.write(async () => {
      const [table, into] = [await this.readTarget(shape), await this.readTarget(history)];
      await this.transaction.beforeWriting(into.target, history.oid);
      await settleHistory(this.transaction, table, into, stamp);
    });
  }

  convert(from: TableShape, to: TableShape, conversions: Map<number, Conversion>): Promise<void> {
    return this.write(async () => {
      const table = await findTable(this.client, this.context, from).catch((error: unknown) => {
        if (!(error instanceof CopyNeeded)) throw error;
      });
      if (table) await convertColumns(this.transaction, this.context, table, { from, to, conversions });
    }).catch(this.blameIndexes(to, { previous: from }));
  }

  async commit({ checkpoint, stream, records }: Progress): Promise<void> {
    const { client, context } = this;
    const owner = context.assignment;
    await this.write(() =>
      this.transaction.commit(() => [
        checkpoint === undefined ? holdEpoch(client, owner) : saveCheckpoint(client, owner, checkpoint, stream),
        saveRecords(client, owner, records),
      ]),
    );
    for (const oid of this.reinsertedOnce) context.reinserted.delete(oid);
    this.reinsertedOnce.clear();
    if (this.mayFreeEnums) await asDestination(() => dropFormerEnums(client, context));
    this.mayFreeEnums = false;
    await context.afterSaving(records);
  }

  isLocked(): boolean {
    return this.context.isLocked(this.client);
  }

  close(): void {
    this.loader.close();
    closeConnection(this.client);
  }

  private write<Result>(work: () => Promise<Result>): Promise<Result> {
    return asDestination(async () => {
      await this.transaction.begin();
      return work();
    });
  }

  /** For the failure of a write that may have run into one of Tailrace's own indexes. */
  private blameIndexes(shape: TableShape, reshaping?: Reshaping): (error: unknown) => Promise<never> {
    return (error) => this.context.indexNet.explain(shape, error, reshaping);
  }

  private explaining<Result>(shape: TableShape, work: () => Promise<Result>): Promise<Result> {
    return asDestination(() =>
      work().catch(async (error: unknown) => {
        throw await explainRefusal(error, this.context, shape);
      }),
    );
  }

  private applyWith(applier: TableApplier, changes: NetChanges, finder: RowFinder | undefined): Promise<Tuple[]> {
    const [{ oid }, { reinserted }] = [applier.shape, this.context];
    const reinserts = reinserted.has(oid);
    if (reinserts && applier.hasEffects) this.reinsertedOnce.add(oid);
    return applier.apply(changes, finder, reinserts).catch((error: unknown) => {
      const isDuplicate = [SQLSTATE.uniqueViolation, SQLSTATE.exclusionViolation].includes(errorCode(error) ?? '');
      const mayTrade = changes.updates.length > 0 && changes.updates.length + changes.moves.length > 1;
      if (reinserts || !isDuplicate || !mayTrade) throw error;
      reinserted.add(oid);
      throw new TryAgain(
        'A unique index at the destination refused the order of its updates, so they are written again.',
      );
    });
  }

  /** With the shape under the names that its columns have there. */
  private async readTarget(
    given: TargetShape,
    withDropped = false,
  ): Promise<{ shape: TargetShape; target: TargetTable }> {
    const table = await findTable(this.client, this.context, given);
    assertNoneRemade(table);
    const shape = asStored(table, given, withDropped);
    noteDifferences(this.context, table, given);
    const target = await readTargetTable(this.client, this.context, table, shape);
    await assertColumnsFit(this.client, table, shape, target.columns);
    return { shape, target };
  }

  private async confirmTarget(shape: TargetShape, target: TargetTable): Promise<void> {
    if ((await findTable(this.client, this.context, shape)).oid !== target.oid) throw alteredMeanwhile();
  }

  private async prepare(given: TargetShape): Promise<TableApplier> {
    await this.transaction.begin();
    const known = this.appliers.get(given.oid);
    let applier = known?.given === given ? known.applier : undefined;
    // A table with no index on its key is looked at each time, so that one which is made later is used at once.
    if (!applier || applier.target.lookup === 'scan') {
      const { shape, target } = await this.readTarget(given, true);
      const isPrepared = target.lookup !== 'scan' && this.preparedCount < MOST_PREPARED_TABLES;
      const preparedAs = isPrepared ? `table ${this.preparedCount++}` : undefined;
      applier = new TableApplier(this.transaction, target, shape, preparedAs, () => this.confirmTarget(shape, target));
      this.appliers.set(given.oid, { given, applier });
    }
    await this.transaction.beforeWriting(applier.target, given.oid);
    return applier;
  }
}
