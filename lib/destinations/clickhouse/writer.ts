import pLimit from 'p-limit';
import type { NetChanges } from '@/lib/engine/contract/changes';
import type { Progress, Writer } from '@/lib/engine/contract/destination';
import { CopyNeeded, DestinationDown, SchemaChanged } from '@/lib/engine/contract/errors';
import type { CopyText } from '@/lib/engine/contract/loading';
import { DiagnosedError } from '@/lib/model/failure';
import { formatLsn } from '@/lib/model/lsn';
import { isKeyPerPartition, type TableShape } from '@/lib/model/tables/table-shape';
import type { Tuple } from '@/lib/postgres/protocol/tuple';
import { applyChanges, MOST_BYTES_IN_MEMORY } from './apply-changes';
import { checkTable, readOccupants, readTextColumns } from './catalog';
import { assertNoNameReused, changeLayout } from './change-layout';
import type { Connection } from './connection';
import type { Context } from './context';
import { copyIn } from './copy-in';
import { viewName } from './definition';
import { Draft } from './draft';
import { assertTtlKeepsDeletions } from './engine-clause';
import { DELETED, identityFields, layTableOut, validateLayout, VERSION, type Layout } from './layout';
import { loadTable } from './load-table';
import { LookUp } from './look-up';
import { namesOf, validateName, versionsName } from './names';
import { translateBounds } from './partition-bounds';
import { planEntry, publish, type Plan } from './publish';
import { Scratch } from './scratch';
import { CHECKPOINT_KEY, recordEntry } from './stored-state';
import { currentRows, fieldNames } from './table-sql';

const TABLES_AT_ONCE = 4;

const columnsOf = ({ columns }: Layout | TableShape): string =>
  JSON.stringify(columns.map(({ attnum, name }) => [attnum, name]));

export class ClickhouseWriter implements Writer {
  private readonly scratch: Scratch;
  private readonly connection: Connection;
  private readonly drafts = new Map<number, Draft>();
  private readonly reservations: (() => void)[] = [];

  constructor(private readonly context: Context) {
    this.scratch = new Scratch(context);
    this.connection = this.scratch.connection;
  }

  async apply(shape: TableShape, changes: NetChanges): Promise<Tuple[]> {
    const draft = await this.draftOf(shape);
    if (changes.deletes.length + changes.moves.length > 0)
      assertTtlKeepsDeletions(draft.additions.engineClause, draft.base.layout);
    const incomplete = await applyChanges(draft, changes, () =>
      LookUp.open(this.connection, draft, this.context.numbers.next()),
    );
    // Only from the spill table can new versions take over the values in users' columns.
    if (draft.additions.columns.length > 0 && shape.key.length > 0 && draft.hasRows) await draft.flush();
    await this.limitMemory();
    return incomplete;
  }

  async alter(from: TableShape, to: TableShape): Promise<void> {
    const { connection } = this;
    const draft = await this.draftOf(from);
    const layout = changeLayout(connection.database, draft.layout, to, (await readTextColumns(connection))(to));
    assertNoNameReused(draft.base.layout, layout);
    if (viewName(from) !== viewName(to)) {
      const occupants = await readOccupants(connection, namesOf(to));
      if (occupants.size > 0)
        throw new SchemaChanged(`It was renamed, and ${viewName(to)} is in use at the destination.`);
      this.reservations.push(this.context.claims.reserve(layout, occupants));
    }
    await draft.changeLayout(layout);
  }

  async load(shape: TableShape, parts: CopyText[], previous?: TableShape): Promise<void> {
    const { connection, context } = this;
    const layout = layTableOut(shape, (await readTextColumns(connection))(shape));
    const objection = validateName(connection.database, shape) ?? validateLayout(layout);
    if (objection) {
      throw new DiagnosedError({ code: 'destination_table_unfit', summary: objection.message, hint: objection.fix });
    }
    this.reservations.push(context.claims.reserve(layout, await readOccupants(connection, namesOf(shape))));
    this.drafts.set(shape.oid, await loadTable(context, this.scratch, { shape, layout, parts, previous }));
  }

  async replaceWhere(shape: TableShape, condition: string, rows: CopyText): Promise<void> {
    const { connection } = this;
    const { numbers } = this.context;
    if (this.drafts.has(shape.oid)) throw new SchemaChanged('Its partitions changed together with its rows.');
    const draft = await this.draftOf(shape);
    assertTtlKeepsDeletions(draft.additions.engineClause, draft.layout);
    const bounds = translateBounds(shape, draft.layout, condition);
    const spill = await draft.flush();
    const identity = fieldNames(identityFields(draft.layout));
    await connection.run(
      `insert into ${connection.table(spill)} (${identity}, ${DELETED.name}, ${VERSION.name})
       select ${identity}, 1, ${numbers.next().toString()} from ${currentRows(connection.table(draft.base.name))} and (${bounds})`,
      'long',
    );
    const count = await copyIn(connection, numbers, spill, draft.layout, rows);
    if (count > 0 && isKeyPerPartition(shape))
      throw new SchemaChanged('A partition changed whose rows may share keys with others.');
    // With no key, only a copy pairs the new rows with the old ones whose values they are to take over.
    if (count > 0 && shape.key.length === 0 && draft.additions.columns.length > 0) {
      const replaced = await connection.rows(`select 1 from ${connection.table(spill)} where ${DELETED.name} limit 1`);
      if (replaced.length > 0) throw new CopyNeeded('A partition changed whose rows have values in added columns.');
    }
  }

  async commit({ position, checkpoint, records }: Progress): Promise<void> {
    const finished = [...this.drafts.values()].map((draft) => draft.finish(position));
    this.drafts.clear();
    this.scratch.handOver();
    await this.context.state.write([
      ...finished.map(({ plan, rows }) => planEntry(plan, rows)),
      ...records.map(recordEntry),
      ...(checkpoint === undefined ? [] : [{ key: CHECKPOINT_KEY, value: formatLsn(checkpoint) }]),
    ]);
    await this.publishAll(finished);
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

  private async draftOf(shape: TableShape): Promise<Draft> {
    let draft = this.drafts.get(shape.oid);
    if (!draft) {
      const claim = this.context.claims.of(shape);
      if (claim?.layout.oid !== shape.oid) throw new CopyNeeded('It is gone from the destination.');
      const name = versionsName(shape);
      // Found out before the commit, damage costs only this table.
      const additions = await checkTable(this.connection, name, claim.uuid, claim.layout);
      draft = new Draft(this.context, this.scratch, { ...claim, name }, claim);
      draft.additions = additions;
      this.drafts.set(shape.oid, draft);
    }
    if (columnsOf(draft.layout) !== columnsOf(shape)) throw new CopyNeeded('It has other columns at the destination.');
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
