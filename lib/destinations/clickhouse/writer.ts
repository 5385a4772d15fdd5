import pLimit from 'p-limit';
import type { NetChanges, TargetShape } from '@/lib/engine/contract/changes';
import type { Progress, Writer } from '@/lib/engine/contract/destination';
import { CopyNeeded, DestinationDown, SchemaChanged } from '@/lib/engine/contract/errors';
import type { HistoryRows, HistoryStamp } from '@/lib/engine/contract/keeping';
import type { CopyText } from '@/lib/engine/contract/loading';
import { DiagnosedError } from '@/lib/model/failure';
import { formatLsn } from '@/lib/model/lsn';
import type { KeyRange } from '@/lib/model/tables/key-range';
import { isKeyPerPartition, type TableShape } from '@/lib/model/tables/table-shape';
import type { Tuple } from '@/lib/postgres/protocol/tuple';
import { applyChanges, MOST_BYTES_IN_MEMORY } from './apply-changes';
import { checkTable, discardTables, readOccupants } from './catalog';
import { assertNoNameReused, changeLayout, withDefaults } from './change-layout';
import type { Connection } from './connection';
import type { Context } from './context';
import { copyIn, copyPartsIn } from './copy-in';
import { viewName } from './definition';
import { Draft } from './draft';
import { assertTtlKeepsDeletions } from './engine-clause';
import { appendHistory, settleHistory } from './history';
import { markRows } from './kept-rows';
import {
  DELETED,
  holdsShape,
  identityFields,
  isLive,
  isText,
  keepsDeleted,
  keyLayouts,
  layTableOut,
  validateLayout,
  VERSION,
  type Layout,
} from './layout';
import { createStaging, loadTable, replaceTable, rewriteTable } from './load-table';
import { LookUp } from './look-up';
import { namesOf, validateName, versionsName } from './names';
import { translateBounds } from './partition-bounds';
import { planEntry, publish, type Plan } from './publish';
import { markRemoved } from './row-hashes';
import { rowsNotIn } from './row-sets';
import { Scratch } from './scratch';
import { oidsWithoutStaging, type Staging } from './staging-tables';
import { CHECKPOINT_KEY, recordEntry, STREAM_KEY } from './stored-state';
import { alterTable, fieldNames, moveFence } from './table-sql';

const TABLES_AT_ONCE = 4;

const columnsOf = ({ columns }: Layout | TableShape): string =>
  JSON.stringify(columns.map(({ attnum, name }) => [attnum, name]));

export class ClickhouseWriter implements Writer {
  private readonly scratch: Scratch;
  private readonly connection: Connection;
  private readonly drafts = new Map<number, Draft>();
  private readonly newStagings: Staging[] = [];
  /** The source's tables whose copies begin in this transaction. */
  private readonly copiedOids: number[] = [];
  private readonly reservations: (() => void)[] = [];

  constructor(private readonly context: Context) {
    this.scratch = new Scratch(context);
    this.connection = this.scratch.connection;
  }

  async apply(shape: TargetShape, changes: NetChanges): Promise<Tuple[]> {
    const draft = await this.draftOf(shape);
    if (changes.deletes.length + changes.moves.length > 0)
      assertTtlKeepsDeletions(draft.additions.engineClause, draft.base.layout);
    const incomplete = await applyChanges(draft, changes, () => this.lookUp(draft));
    // Only from the spill table can new versions take over the values in users' columns.
    if (draft.additions.columns.length > 0 && shape.key.length > 0 && draft.hasRows) await draft.flush();
    await this.limitMemory();
    return incomplete;
  }

  async alter(from: TargetShape, to: TargetShape): Promise<void> {
    const { connection, context } = this;
    const draft = await this.draftOf(from);
    const occupants =
      !from.isStaging && viewName(from) !== viewName(to) ? await readOccupants(connection, namesOf(to)) : undefined;
    if (occupants?.size) throw new SchemaChanged(`It was renamed, and ${viewName(to)} is in use at the destination.`);
    let layout: Layout;
    try {
      layout = changeLayout(connection.database, draft.layout, to, await context.textColumnsOf(to), context.years);
      assertNoNameReused(draft.base.layout, layout);
    } catch (error) {
      // A copy of its table would leave a gap in a history.
      if (error instanceof SchemaChanged && to.historyOf) return this.rewrite(from, to, draft);
      throw error;
    }
    if (occupants) this.reservations.push(context.claims.reserve(layout, occupants));
    await draft.changeLayout(layout);
  }

  async load(shape: TableShape, parts: CopyText[], previous?: TableShape): Promise<void> {
    if (shape.historyOf) return this.rewrite(previous, shape);
    const layout = await this.layOut(shape);
    this.drafts.set(shape.oid, await loadTable(this.context, this.scratch, { shape, layout, parts, previous }));
  }

  /** It goes by the masks that the stored layout has, and not by the engine's list, as a commit's plan may be given up. */
  async convert(from: TableShape, to: TableShape): Promise<void> {
    const claim = this.context.claims.lastOf(from);
    if (claim?.layout.oid !== from.oid) return;
    const name = versionsName(claim.layout.table);
    const table = (await this.context.claims.readDefinitions([name])).get(name);
    if (table?.madeBy === this.context.pipelineId) await this.rewrite(from, to);
  }

  async appendHistory(table: TableShape, history: TableShape, rows: HistoryRows): Promise<void> {
    await appendHistory(await this.draftOf(history), rows, async () => this.lookUp(await this.draftOf(table)));
    await this.limitMemory();
  }

  async settleHistory(table: TableShape, history: TableShape, stamp: HistoryStamp): Promise<void> {
    const rows = { ...(await (await this.draftOf(table)).rows()), shape: table };
    await settleHistory(this.context, this.scratch, rows, await this.draftOf(history), stamp);
  }

  async createStaging(shape: TableShape, previous?: TableShape): Promise<void> {
    const layout = await this.layOut(shape);
    this.newStagings.push(await createStaging(this.context, this.scratch, { layout, previous }));
  }

  /** The rows go straight to the table, with a position of zero, so that every replayed change wins over them. */
  async appendToStaging(shape: TableShape, parts: CopyText[]): Promise<void> {
    await copyPartsIn(this.connection, this.context, await this.stagingOf(shape), parts);
  }

  /** The table's engine already keeps one row for each key. The fence keeps out what a frozen process still appends. */
  async sealStaging(shape: TableShape): Promise<void> {
    const { name } = await this.stagingOf(shape);
    await alterTable(this.connection, name, moveFence(this.context.numbers.next()));
  }

  async publishStaging(shape: TableShape, previous?: TableShape): Promise<void> {
    const table = await this.stagingOf(shape);
    const layout = { ...table.layout, table: { schema: shape.schema, name: shape.name } };
    await this.reserveNames(layout);
    const filled = { table, firstNumber: BigInt(table.firstNumber) };
    this.drafts.set(shape.oid, await replaceTable(this.context, this.scratch, { layout, previous }, filled));
  }

  async remove(shape: TargetShape, range: KeyRange, counts: Map<bigint, number>): Promise<void> {
    if (counts.size === 0) return;
    const draft = await this.draftOf(shape);
    assertTtlKeepsDeletions(draft.additions.engineClause, draft.base.layout);
    const { name, layout } = draft.base;
    const before = await draft.rows();
    const removal = { name, spill: await draft.flush(), range, counts, number: this.context.numbers.next() };
    await markRemoved({ connection: this.connection, layout, shape }, removal);
    if (!keepsDeleted(draft.layout)) return;
    const identity = fieldNames(identityFields(layout));
    const removed = `select ${identity} from ${this.connection.table(removal.spill)} where ${VERSION.name} = ${removal.number}`;
    await markRows(draft, `(select * from ${before.sql} where (${identity}) in (${removed}))`);
  }

  async replaceWhere(shape: TargetShape, condition: string, rows: CopyText): Promise<void> {
    const { connection } = this;
    if (this.drafts.has(shape.oid)) throw new SchemaChanged('Its partitions changed together with its rows.');
    const draft = await this.draftOf(shape);
    assertTtlKeepsDeletions(draft.additions.engineClause, draft.layout);
    const { layout } = draft;
    const bounds = translateBounds(shape, layout, condition);
    const old = `(select * from ${(await draft.rows()).sql} where ${isLive(layout)} and (${bounds}))`;
    await draft.delete(old);
    const spill = await draft.flush();
    const count = await copyIn(connection, this.context, spill, layout, rows);
    if (keepsDeleted(layout)) {
      const copied = `(select * from ${connection.table(spill)} where ${DELETED.name} = 0)`;
      await markRows(
        draft,
        rowsNotIn({ sql: old, layout }, copied, layout.key.length > 0 ? keyLayouts(layout) : layout.columns),
      );
    }
    if (count > 0 && isKeyPerPartition(shape))
      throw new SchemaChanged('A partition changed whose rows may share keys with others.');
    // With no key, only a copy pairs the new rows with the old ones whose values they are to take over.
    if (count > 0 && shape.key.length === 0 && draft.additions.columns.length > 0) {
      const replaced = await connection.rows(`select 1 from ${connection.table(spill)} where ${DELETED.name} limit 1`);
      if (replaced.length > 0) throw new CopyNeeded('A partition changed whose rows have values in added columns.');
    }
  }

  async commit({ position, checkpoint, stream, records }: Progress): Promise<void> {
    const { state, stagings, floors } = this.context;
    const finished = [...this.drafts.values()].map((draft) => draft.finish(position));
    const written = [...this.newStagings.splice(0), ...finished.flatMap(({ staging }) => staging ?? [])];
    const change = stagings.change(written, oidsWithoutStaging(records));
    this.drafts.clear();
    this.scratch.handOver();
    await state.write([
      ...finished.map(({ plan, rows }) => planEntry(plan, rows)),
      ...change.entries,
      ...this.copiedOids.splice(0).flatMap((oid) => floors.clear(oid)),
      ...records.map(recordEntry),
      ...(stream ? [{ key: STREAM_KEY, value: stream }] : []),
      ...(checkpoint === undefined ? [] : [{ key: CHECKPOINT_KEY, value: formatLsn(checkpoint) }]),
    ]);
    await this.publishAll(finished);
    await discardTables(this.connection, change.unneeded);
    this.releaseNames();
  }

  close(): void {
    this.scratch.discard();
    this.releaseNames();
  }

  /** The commit stands whatever happens here, so a failure is left to the next opening, which tries again. */
  private async publishAll(finished: { plan: Plan; rows: Buffer }[]): Promise<void> {
    const limit = pLimit(TABLES_AT_ONCE);
    try {
      await limit.map(finished, ({ plan, rows }) => publish(this.context, plan, rows));
    } catch (error) {
      limit.clearQueue();
      if (error instanceof CopyNeeded) {
        throw new DestinationDown({
          code: 'destination_error',
          summary: 'A table was removed from ClickHouse as it was being written.',
        });
      }
      throw error instanceof DiagnosedError ? new DestinationDown(error.details) : error;
    }
  }

  private async rewrite(previous: TableShape | undefined, shape: TableShape, draft?: Draft): Promise<void> {
    const { context } = this;
    // No rule can name a history's former column, so one that is stored as text has to stay so.
    const stored = draft?.layout ?? (previous && context.claims.lastOf(previous)?.layout);
    const formerText = shape.columns.filter(
      ({ attnum, isFormer }) => isFormer && stored?.columns.some((one) => one.attnum === attnum && isText(one)),
    );
    const layout = layTableOut(shape, [...(await context.textColumnsOf(shape)), ...formerText.map(({ name }) => name)]);
    await this.reserveNames(layout);
    const copy = { layout: draft ? withDefaults(draft.layout, layout, shape, context.years) : layout, previous };
    const rewritten = await rewriteTable(context, this.scratch, copy, draft);
    if (rewritten) this.drafts.set(shape.oid, rewritten);
  }

  private lookUp(draft: Draft): Promise<LookUp> {
    return LookUp.open(this.connection, draft, this.context.numbers.next());
  }

  /** For a copy that begins. */
  private async layOut(shape: TableShape): Promise<Layout> {
    const layout = layTableOut(shape, await this.context.textColumnsOf(shape));
    await this.reserveNames(layout);
    this.copiedOids.push(shape.oid);
    return layout;
  }

  private async reserveNames(layout: Layout): Promise<void> {
    const { connection, context } = this;
    const objection = validateName(connection.database, layout.table) ?? validateLayout(layout);
    if (objection) {
      throw new DiagnosedError({ code: 'destination_table_unfit', summary: objection.message, hint: objection.fix });
    }
    this.reservations.push(context.claims.reserve(layout, await readOccupants(connection, namesOf(layout.table))));
  }

  private async stagingOf(shape: TableShape): Promise<Staging> {
    const staging = this.context.stagings.of(shape.oid);
    if (!holdsShape(staging.layout, shape)) throw new CopyNeeded('Its unfinished copy has other columns.');
    await checkTable(this.connection, staging.name, staging.uuid, staging.layout);
    return staging;
  }

  private async draftOf(shape: TargetShape): Promise<Draft> {
    const draft = this.drafts.get(shape.oid) ?? (await this.openDraft(shape));
    this.drafts.set(shape.oid, draft);
    if (columnsOf(draft.layout) !== columnsOf(shape)) throw new CopyNeeded('It has other columns at the destination.');
    this.context.floors.assertCanWin(shape.oid);
    return draft;
  }

  private async openDraft(shape: TargetShape): Promise<Draft> {
    const { context, scratch } = this;
    if (shape.isStaging) {
      const staging = await this.stagingOf(shape);
      return new Draft(context, scratch, staging, null, staging);
    }
    const claim = context.claims.of(shape);
    if (claim?.layout.oid !== shape.oid) throw new CopyNeeded('It is gone from the destination.');
    const name = versionsName(shape);
    const draft = new Draft(context, scratch, { ...claim, name }, claim);
    // Found out before the commit, damage costs only this table.
    draft.additions = await checkTable(this.connection, name, claim.uuid, claim.layout);
    return draft;
  }

  private async limitMemory(): Promise<void> {
    const drafts = [...this.drafts.values()];
    let bytes = drafts.reduce((sum, { batch }) => sum + batch.bytes, 0);
    if (bytes <= MOST_BYTES_IN_MEMORY) return;
    for (const draft of drafts.sort((a, b) => b.batch.bytes - a.batch.bytes)) {
      if (bytes <= MOST_BYTES_IN_MEMORY / 2) return;
      bytes -= draft.batch.bytes;
      await draft.flush();
    }
  }

  private releaseNames(): void {
    for (const release of this.reservations.splice(0)) release();
  }
}
