import { formatLsn, type Lsn } from '@/lib/model/lsn';
import { findDamage, readOccupants } from './catalog';
import type { Claim } from './claims';
import type { Context } from './context';
import { insertBatch } from './copy-in';
import { identityFields, storedFields, type Layout } from './layout';
import { versionsName } from './names';
import type { Plan } from './publish';
import { RowBatch } from './row-batch';
import { RowEncoder } from './row-encoder';
import type { Scratch } from './scratch';
import { alterTable, columnChanges, FENCE, fence, plainDefinition, versionsDefinition } from './table-sql';

/** Makes an empty table to take the place of the claimed one, with the indexes and settings that users gave that one. */
export async function createSuccessor(
  scratch: Scratch,
  layout: Layout,
  claim: Claim | undefined,
  firstNumber: bigint,
): Promise<Plan['base']> {
  const { connection } = scratch;
  const structure = (of: Layout): string => JSON.stringify([storedFields(of), identityFields(of)]);
  const model = claim && structure(claim.layout) === structure(layout) && versionsName(claim.layout.table);
  let name: string;
  if (model && !(await findDamage(connection, model, claim.uuid, layout))) {
    name = await scratch.create(`as ${connection.table(model)}`);
    await alterTable(connection, name, [`drop constraint if exists ${FENCE}`, `add ${fence(firstNumber)}`]);
  } else {
    name = await scratch.create(versionsDefinition(layout, firstNumber));
  }
  const uuid = (await readOccupants(connection, [name])).get(name)?.uuid ?? '';
  return { name, uuid, layout };
}

/** What an open transaction has done to one table. Readers see none of it. */
export class Draft {
  batch: RowBatch;
  /** A scratch table with earlier rows of the transaction, in the present layout. It keeps every version. */
  spill: string | null = null;
  replaceable: string[] = [];

  constructor(
    private readonly context: Context,
    private readonly scratch: Scratch,
    public base: Plan['base'],
    private readonly previous: Claim | null,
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

  /** By starting a new table, so that readers keep the old rows until the commit and then get the new ones at once. */
  async truncate(): Promise<void> {
    if (this.spill !== null) await this.scratch.drop(this.spill);
    if (this.base.uuid !== this.previous?.uuid) await this.scratch.drop(this.base.name);
    this.spill = null;
    this.batch.take();
    this.base = await createSuccessor(
      this.scratch,
      this.layout,
      this.previous ?? undefined,
      this.context.numbers.next(),
    );
  }

  async changeLayout(layout: Layout): Promise<void> {
    const { add, rename, drop } = columnChanges(this.layout, layout);
    if (this.hasRows) await alterTable(this.scratch.connection, await this.flush(), add, rename, drop);
    this.batch = this.newBatch(layout);
  }

  finish(position: Lsn): { plan: Plan; rows: Buffer } {
    const { base, layout, spill, replaceable } = this;
    const plan = {
      position: formatLsn(position),
      base,
      layout,
      previous: this.previous?.layout ?? null,
      spill,
      replaceable,
    };
    return { plan, rows: this.batch.take(position) };
  }

  private newBatch(layout: Layout): RowBatch {
    return new RowBatch(new RowEncoder(this.context.connection.database, layout), this.context.numbers);
  }
}
