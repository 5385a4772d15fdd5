import { isDeepStrictEqual } from 'node:util';
import type { Assignment } from '@/lib/engine/contract/assignment';
import { CopyNeeded } from '@/lib/engine/contract/errors';
import { isSameTable, tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { decideOwnership } from '../../kit/ownership';
import type { Database } from '../database';
import type { Layout } from '../layout';
import { foldedKey, quoteTable } from '../sql';
import type { Journal } from '../staging/journal';
import type { Copy } from '../staging/state';
import { claimSql, hasOwnComments, LOAD_PREFIX, type Occupant, type Occupants } from './catalog';
import { losesMask, prepareConversions } from './convert-columns';
import { definitionOf, findColumn, readDefinitions, type Definition, type Index } from './definition';
import { allMade, madeColumnsLeft, readFedTables, saveFedTables, type FedColumn, type FedTable } from './fed-tables';
import { readOccupantId } from './occupant-id';
import { changesNothing, planColumns, type ColumnPlan } from './plan-columns';
import { createIndexes, createTable, reshape, takePlace } from './reshape-table';
import { writeDifference } from './rewrite-rows';
import { identityOf, storedLayoutOf, type StoredLayout } from './stored-layout';
import { collides, fedByAnother, hasTrigger, notOurs } from './table-errors';

export interface MergeContext {
  database: Database;
  journal: Journal;
  assignment: Assignment;
  scratch: string;
}

/** Whether all there is to the table is what Tailrace made, so that a new one could take its place unnoticed. */
function isBare(definition: Definition, fed: FedColumn[]): boolean {
  const { columns, constraints, indexes } = definition;
  const isMade = ({ name, type }: Definition['columns'][number]): boolean =>
    fed.some((one) => one.isMade && one.name === name && one.type === type);
  return (
    constraints.length + indexes.length === 0 &&
    !hasOwnComments(definition) &&
    columns.every((column) => !column.hasDefault && isMade(column))
  );
}

/** The file's tables as one transaction has left them so far, and the steps that make, alter and replace them. */
export class Tables {
  /** All of these are by `foldedKey`. */
  private readonly definitions = new Map<string, Definition>();
  private readonly awaitedIndexes = new Map<string, Index[]>();
  private readonly unsaved = new Map<string, FedTable>();
  private fedTables: Map<string, FedTable> | undefined;

  constructor(
    private readonly context: MergeContext,
    private readonly occupants: Occupants,
  ) {}

  /** Reads their definitions in one go. */
  async prepare(tables: TableName[]): Promise<void> {
    const present = tables.filter((table) => this.occupants.has(foldedKey(table)));
    for (const [key, found] of await readDefinitions(this.context.database, present)) this.definitions.set(key, found);
  }

  occupantOf(table: TableName): Occupant | undefined {
    return this.occupants.get(foldedKey(table));
  }

  async stored(layout: Layout): Promise<StoredLayout> {
    const stored = storedLayoutOf(layout, await this.define(layout));
    if (!stored) throw new CopyNeeded('Its columns are not those that DuckDB has.');
    return stored;
  }

  async create(copy: Copy, layout: Layout): Promise<void> {
    this.definitions.set(foldedKey(layout), await createTable(this.context.database, layout));
    await this.claim(copy, layout);
  }

  async alter(copy: Copy, from: Layout, to: Layout, missingValues: (string | null)[]): Promise<void> {
    if (foldedKey(to) !== foldedKey(from) && this.occupantOf(to)) {
      throw new CopyNeeded(`It was renamed to ${tableLabel(to)}, a name that is in use in DuckDB.`);
    }
    const definition = await this.define(from);
    const plan = planColumns(definition, (await this.recordOf(from))?.columns ?? allMade(from), to, true);
    await this.reshape(copy, definition, to, plan, missingValues);
    await this.claim(copy, to, to.name === LOAD_PREFIX + copy.id ? undefined : plan.fed);
  }

  /** Throws if the name is taken by something that the pipeline may not write to. */
  async assertWritable(table: TableName): Promise<void> {
    const occupant = this.occupantOf(table);
    if (occupant) await this.checkOwnership(occupant, table);
  }

  /** Gives the rows of `loaded` to the table that people read, which is made if there is none. */
  async publish(copy: Copy, loaded: Layout, to: Layout, previous: Layout | undefined): Promise<void> {
    const { database, assignment } = this.context;
    const old = this.occupantOf(to) ?? (previous && (await this.findUnderOldName(copy, previous)));
    const { columns, isSameSource } = old ? await this.fedColumnsOf(old, copy, to, previous) : { columns: [] };
    const definition = old && (await this.define(old));
    const namesAndTypes = (all: Layout | Definition): string[][] => all.columns.map(({ name, type }) => [name, type]);
    const isAlike =
      definition && isSameTable(definition, to) && isDeepStrictEqual(namesAndTypes(definition), namesAndTypes(to));

    if (!definition || (!isAlike && !to.keeps && isBare(definition, columns))) {
      await takePlace(database, loaded, old, to.name);
      for (const gone of old ? [loaded, old] : [loaded]) this.forget(gone);
      this.definitions.set(foldedKey(to), definitionOf(to));
      return this.claim(copy, to, allMade(to));
    }
    const plan = planColumns(definition, columns, to, isSameSource === true);
    const convert = await prepareConversions(database, definition, to.keeps ? plan.pairs : [], assignment.maskKey);
    await this.reshape(copy, definition, to, plan, []);
    await this.claim(copy, to, plan.fed);
    await convert(to);
    // What a mask has left matches none of the source's values, so going by it would mark every row as deleted.
    const unmasked = to.keeps ? plan.pairs.filter(losesMask).map(({ is }) => is) : [];
    const stored = { ...(await this.stored(to)), identity: identityOf(to, [...plan.added, ...unmasked]) };
    if (to.keeps !== 'history') await writeDifference(database, stored, quoteTable(loaded));
    await database.run(`drop table ${quoteTable(loaded)}`);
    this.forget(loaded);
  }

  /** Comes after the table's last row. */
  async restoreIndexes(table: TableName): Promise<void> {
    const indexes = this.awaitedIndexes.get(foldedKey(table));
    if (indexes) await createIndexes(this.context.database, await this.define(table), indexes);
  }

  async saveRecords(): Promise<void> {
    await saveFedTables(this.context.database, this.occupants, [...this.unsaved.values()]);
  }

  /** Comes before any statement on the table, which it also makes ready for. */
  private async define(table: TableName): Promise<Definition> {
    const key = foldedKey(table);
    if (!this.definitions.has(key)) await this.prepare([table]);
    const definition = this.definitions.get(key);
    if (!definition) throw new CopyNeeded('It is gone from the destination.');
    if (definition.triggers.length > 0) throw hasTrigger(definition);
    await this.context.database.findMacrosIn(definition.schema);
    return { ...definition, indexes: this.awaitedIndexes.get(key) ?? definition.indexes };
  }

  private async records(): Promise<Map<string, FedTable>> {
    return (this.fedTables ??= await readFedTables(this.context.database, this.occupants));
  }

  private async recordOf(table: TableName): Promise<FedTable | undefined> {
    const record = (await this.records()).get(foldedKey(table));
    return record?.copyId === this.occupantOf(table)?.claim?.copyId ? record : undefined;
  }

  /** The file may be behind `previous`, if a rename was staged and then given up for this copy. */
  private async findUnderOldName(copy: Copy, previous: Layout): Promise<Occupant | undefined> {
    const recorded = [...(await this.records()).values()].filter(({ oid }) => oid === copy.oid);
    for (const table of [previous, ...recorded]) {
      const occupant = this.occupantOf(table);
      if (occupant?.claim?.pipelineId !== this.context.assignment.pipelineId || this.isFed(occupant)) continue;
      if (((await this.recordOf(table))?.oid ?? copy.oid) === copy.oid) return occupant;
    }
    return undefined;
  }

  private isFed({ claim }: Occupant): boolean {
    const { state } = this.context.journal;
    return state.isFed(state.copies.get(claim?.copyId ?? ''));
  }

  /** Throws unless the occupant may be written. Returns its occupant ID if that takes the user's consent. */
  private async checkOwnership(occupant: Occupant, to: TableName): Promise<string | null> {
    const { assignment, database } = this.context;
    const claimedBy = occupant.claim?.pipelineId ?? null;
    const isReplaceable = claimedBy === null && !occupant.isView;
    const former = (await this.records()).get(foldedKey(occupant));
    const occupantId = isReplaceable ? await readOccupantId(database, await this.define(occupant), former) : null;
    const verdict = decideOwnership(assignment, to, { claimedBy, isForeign: claimedBy === null, occupantId });
    if (verdict === 'fed_by_another') throw fedByAnother(to);
    if (verdict === 'not_ours') throw notOurs(occupant);
    return occupantId;
  }

  /** Throws unless the occupant may be written. */
  private async fedColumnsOf(
    occupant: Occupant,
    copy: Copy,
    to: Layout,
    previous: Layout | undefined,
  ): Promise<{ columns: FedColumn[]; isSameSource?: boolean }> {
    const occupantId = await this.checkOwnership(occupant, to);
    if (occupantId !== null) {
      // A consent covers the columns that have the names of the source's.
      const made = madeColumnsLeft((await this.records()).get(foldedKey(occupant)), occupantId);
      return { columns: to.columns.map((column) => findColumn(made, column.name) ?? { ...column, isMade: false }) };
    }
    if (this.isFed(occupant)) throw collides(to, occupant);
    const record = await this.recordOf(occupant);
    if (record) return { columns: record.columns, isSameSource: record.oid === copy.oid };
    // An earlier release kept no record, and made every column that it wrote to.
    const isSameSource = previous !== undefined && foldedKey(previous) === foldedKey(occupant);
    return { columns: allMade(isSameSource ? previous : to), isSameSource };
  }

  private async reshape(
    copy: Copy,
    from: Definition,
    layout: Layout,
    plan: ColumnPlan,
    missingValues: (string | null)[],
  ): Promise<void> {
    // DuckDB ignores letter case, so a user's table can keep the spelling that it has.
    const keepsName = foldedKey(from) === foldedKey(layout) && plan.fed.some(({ isMade }) => !isMade);
    const to = keepsName ? { ...layout, schema: from.schema, name: from.name } : layout;
    if (isSameTable(from, to) && changesNothing(plan)) return;
    const spareName = `${LOAD_PREFIX}${copy.id}_twin`;
    const indexes = await reshape(this.context.database, { from, to, plan, missingValues, spareName });
    this.forget(from);
    this.occupants.set(foldedKey(to), { schema: to.schema, name: to.name, isView: false, claim: undefined });
    if (indexes.length > 0) this.awaitedIndexes.set(foldedKey(to), indexes);
  }

  private forget(table: TableName): void {
    for (const known of [this.occupants, this.definitions, this.awaitedIndexes]) known.delete(foldedKey(table));
  }

  /** A load has no `fed` columns on record, as nobody adds to it. */
  private async claim({ id: copyId, oid }: Copy, table: TableName, fed?: FedColumn[]): Promise<void> {
    const { database, assignment } = this.context;
    const [claim, key] = [{ pipelineId: assignment.pipelineId, copyId }, foldedKey(table)];
    const definition = await this.define(table);
    const { schema, name } = definition;
    await database.run(claimSql(definition, claim));
    this.occupants.set(key, { schema, name, isView: false, claim });
    if (!fed) return;
    const record = { schema, name, copyId, oid, columns: fed };
    for (const records of [await this.records(), this.unsaved]) records.set(key, record);
  }
}
