import type pg from 'pg';
import type { CopyText, NetChanges, Progress, Writer } from '@/lib/engine/contract/destination';
import type { TableShape } from '@/lib/model/table-shape';
import { closeConnection } from '@/lib/postgres/connection';
import { quoteTable } from '@/lib/postgres/identifiers';
import type { Tuple } from '@/lib/postgres/protocol/tuple';
import { alterTable } from './alter-table';
import { TableApplier } from './apply-changes';
import { copyFormatOf } from './copy-format';
import { copyIn } from './copy-in';
import { allInTransaction, asDestination } from './errors';
import { loadTable, type WriterContext } from './load-table';
import { destinationName } from './names';
import { confirmClaim } from './ownership';
import { holdEpoch, saveCheckpoint, saveRecords } from './progress';
import { copyInto } from './row-statements';

/** Each prepared statement holds memory in the destination's backend for as long as the connection lasts. */
const MOST_PREPARED_TABLES = 500;

export class PostgresWriter implements Writer {
  readonly overlapsTables = true;
  readonly loadFormat = copyFormatOf;
  private readonly appliers = new Map<number, TableApplier>();
  private preparedCount = 0;
  private begun: Promise<unknown> | undefined;
  /** Keeps tables in the order of their calls, also where one has to be prepared first. */
  private lastTurn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly client: pg.Client,
    private readonly context: WriterContext,
  ) {}

  apply(shape: TableShape, changes: NetChanges): Promise<Tuple[]> {
    const turn = this.lastTurn.then(() => this.begin()).then(() => this.applierOf(shape));
    const applied = turn.then((applier) => applier.apply(changes));
    // A foreign key to this table may need the rows that it inserts late, on finding that they are not there to update.
    this.lastTurn = turn.then((applier) => (applier.hasUserRules ? applied : undefined));
    this.lastTurn.catch(() => undefined);
    return asDestination(() => applied);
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
      await allInTransaction([
        checkpoint === undefined ? holdEpoch(this.client, owner) : saveCheckpoint(this.client, owner, checkpoint),
        saveRecords(this.client, owner, records),
        this.client.query('commit'),
      ]);
      this.begun = undefined;
    });
  }

  close(): void {
    closeConnection(this.client);
  }

  /** Always waited for: statements sent behind a BEGIN that failed would each commit on their own. */
  private begin(): Promise<unknown> {
    // A deferred constraint would fail the commit, where no table could be blamed for it.
    return (this.begun ??= this.client.query('begin; set constraints all immediate'));
  }

  private write<Result>(work: () => Promise<Result>): Promise<Result> {
    return asDestination(async () => {
      await this.begin();
      return work();
    });
  }

  private async applierOf(shape: TableShape): Promise<TableApplier> {
    const known = this.appliers.get(shape.oid);
    if (known?.shape === shape) return known;
    const target = destinationName(this.context.schemaPrefix, shape);
    const preparedAs = this.preparedCount < MOST_PREPARED_TABLES ? `table ${this.preparedCount++}` : undefined;
    const applier = await TableApplier.open(this.client, target, shape, preparedAs);
    this.appliers.set(shape.oid, applier);
    return applier;
  }
}
