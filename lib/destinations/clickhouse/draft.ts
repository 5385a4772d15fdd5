import { formatLsn, type Lsn } from '@/lib/model/lsn';
import { readDefinitions, type Additions } from './catalog';
import type { Claim } from './claims';
import type { Context } from './context';
import { insertBatch } from './copy-in';
import { DELETED, identityFields, storedFields, VERSION, type Layout } from './layout';
import { matchColumns } from './match-columns';
import { namesOf, versionsName } from './names';
import { assertNoObstacle, findPredecessor } from './predecessor';
import type { Plan } from './publish';
import { readFields } from './restate';
import { RowBatch } from './row-batch';
import { RowEncoder } from './row-encoder';
import { insertRows, type Rows } from './row-sets';
import type { Scratch } from './scratch';
import type { Staging } from './staging-tables';
import { blameAdditions, createSuccessor } from './successor';
import { alterTable, columnChanges, currentRows, fieldNames, plainDefinition } from './table-sql';

/** What an open transaction has done to one table. Readers see none of it. */
export class Draft {
  batch: RowBatch;
  /** A scratch table with earlier rows of the transaction, in the present layout. It keeps every version. */
  spill: string | null = null;
  replaceable: string[] = [];
  /** As they were when the transaction first touched the table. */
  additions: Additions = { columns: [], engineClause: '' };

  constructor(
    private readonly context: Context,
    private readonly scratch: Scratch,
    public base: Plan['base'],
    private readonly previous: Claim | null,
    /** The staging table as the transaction found it, where the draft is of that. */
    readonly staging?: Staging,
  ) {
    this.batch = this.newBatch(base.layout);
  }

  get layout(): Layout {
    return this.batch.encoder.layout;
  }

  get hasRows(): boolean {
    return this.spill !== null || this.batch.bytes > 0;
  }

  /** Moves the rows in memory to the spill table, and returns its name. */
  async flush(): Promise<string> {
    this.spill ??= await this.scratch.create(plainDefinition(this.layout));
    await insertBatch(this.scratch.connection, this.spill, this.batch);
    return this.spill;
  }

  /** The table's rows as the transaction has left them so far. What it writes later is not among them. */
  async rows(): Promise<Rows> {
    const { base, layout } = this;
    const { connection } = this.scratch;
    const written = `${connection.table(await this.flush())} where ${VERSION.name} < ${this.context.numbers.next()}`;
    const identity = fieldNames(identityFields(layout));
    const fieldsIn = (stored: Layout): string =>
      [
        ...layout.columns.flatMap((column) => readFields(layout, column, stored)),
        ...(layout.key.length === 0 ? [identity] : []),
      ].join(', ');
    const latest = `select * from ${written} order by ${identity}, ${VERSION.name} desc limit 1 by ${identity}`;
    const sql = `(select ${fieldsIn(layout)} from (${latest}) where ${DELETED.name} = 0 union all
      select ${fieldsIn(base.layout)} from ${currentRows(connection.table(base.name))} and (${identity}) not in (select ${identity} from ${written}))`;
    return { sql, layout };
  }

  /** Adds the rows that a query gives, in the draft's layout, as new versions. Returns the number in their version. */
  async insert(rows: string): Promise<bigint> {
    const [spill, number] = [await this.flush(), this.context.numbers.next()];
    await insertRows(this.scratch.connection, spill, { sql: rows, layout: this.layout }, number);
    return number;
  }

  /** Deletes the rows that a query picks out of `rows()`. */
  async delete(rows: string): Promise<void> {
    const { connection } = this.scratch;
    const [spill, identity] = [await this.flush(), fieldNames(identityFields(this.layout))];
    await connection.run(
      `insert into ${connection.table(spill)} (${identity}, ${DELETED.name}, ${VERSION.name})
       select ${identity}, 1, ${this.context.numbers.next()} from ${rows}`,
      'long',
    );
  }

  /** For a draft that another takes the place of. */
  async discard(): Promise<void> {
    if (this.spill !== null) await this.scratch.drop(this.spill);
    await this.scratch.drop(this.base.name);
  }

  /** By starting a new table, so that readers keep the old rows until the commit and then get the new ones at once. */
  async truncate(): Promise<void> {
    if (this.spill !== null) await this.scratch.drop(this.spill);
    this.spill = null;
    this.batch.take();
    const { name, layout } = this.base;
    const table = (await readDefinitions(this.scratch.connection, [name])).get(name);
    const made = new Set(storedFields(layout).map((field) => field.name));
    const match = matchColumns(table?.columns ?? [], { made, isLent: false }, layout);
    this.base = await createSuccessor(this.scratch, { table, match }, layout, this.context.numbers.next());
    await this.scratch.drop(name);
  }

  async changeLayout(layout: Layout): Promise<void> {
    await this.rehearse(layout);
    const { add, rename, drop } = columnChanges(this.layout, layout);
    if (this.hasRows) await alterTable(this.scratch.connection, await this.flush(), add, rename, drop);
    this.batch = this.newBatch(layout);
  }

  /** `staging` is the staging table as it will be once the plan has been carried out. */
  finish(commitPosition: Lsn): { plan: Plan; rows: Buffer; staging: Staging | undefined } {
    const { base, layout, spill, replaceable, staging } = this;
    const position = this.context.floors.lift(layout.oid, commitPosition);
    const plan = {
      position: formatLsn(position),
      base,
      layout,
      previous: this.previous?.layout ?? null,
      spill,
      replaceable,
      ...(staging && { isStaging: true }),
    };
    return { plan, rows: this.batch.take(position), staging: staging && { ...staging, ...base, layout } };
  }

  /** After the commit a refusal would cost the table a copy, so it is found out now, when it only has to wait. */
  private async rehearse(layout: Layout): Promise<void> {
    const { scratch, previous, base } = this;
    if (!previous || JSON.stringify(layout) === JSON.stringify(this.layout)) return;
    const { table } = previous.layout;
    const definitions = await this.context.claims.readDefinitions(namesOf(table));
    assertNoObstacle(scratch.connection, findPredecessor(definitions, table, previous, layout), layout);
    const { add, rename, drop } = columnChanges(base.layout, layout);
    if (rename.length + drop.length === 0) return;
    const twin = await scratch.create(`as ${scratch.connection.table(base.name)}`);
    await alterTable(scratch.connection, twin, add, rename, drop).catch((error: unknown) =>
      blameAdditions(versionsName(table), error),
    );
    await scratch.drop(twin);
  }

  private newBatch(layout: Layout): RowBatch {
    return new RowBatch(new RowEncoder(layout, this.context.years), this.context.numbers);
  }
}
