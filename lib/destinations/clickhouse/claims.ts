import type { Assignment } from '@/lib/engine/contract/assignment';
import { DiagnosedError } from '@/lib/model/failure';
import { isSameTable, type TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { decideOwnership } from '../kit/ownership';
import { readDefinitions, type Definition, type Occupant } from './catalog';
import type { Connection } from './connection';
import { viewName } from './definition';
import type { Layout } from './layout';
import { collision, namesOf, STATE_TABLE, versionsName, viewOfVersions } from './names';
import { isViewOfCurrentRows } from './predecessor';
import { quoteText } from './sql';
import { readLivePipelines } from './state-table';
import { alterTable, ownedBy } from './table-sql';

/** A table that the pipeline has made. */
export interface Claim {
  layout: Layout;
  /** Of its table of versions. */
  uuid: string;
  /** Columns that a change which was given up may have made. */
  mayAlsoHave?: string[];
}

/** With the name that its table of versions has now. */
export interface NamedClaim extends Claim {
  name: string;
}

/** Tells what holds a table's names now from whatever has held them or will. */
export function occupantIdOf(table: TableName, occupants: Map<string, Occupant>): string {
  return namesOf(table)
    .flatMap((name) => occupants.get(name)?.uuid ?? [])
    .join();
}

export function notOurs(name: string): DiagnosedError {
  return new DiagnosedError({
    code: 'destination_table_exists',
    summary: `ClickHouse already has ${name}, which this pipeline did not create.`,
    hint: 'Rename or drop it there, give this pipeline another database, or confirm replacing its rows under Edit pipeline.',
  });
}

/** Which of the database's names are the pipeline's, and for which of the source's tables. */
export class Claims {
  /** The views' names of the tables whose definitions are being changed at this moment. */
  readonly changing = new Set<string>();
  private readonly byView = new Map<string, Claim>();
  /** Names that uncommitted transactions are going to take. */
  private readonly reserved = new Map<string, Layout>();

  constructor(
    private readonly connection: Connection,
    private readonly assignment: Assignment,
  ) {}

  get all(): Claim[] {
    return [...this.byView.values()];
  }

  of(table: TableName): Claim | undefined {
    const claim = this.byView.get(viewName(table));
    return claim && isSameTable(claim.layout.table, table) ? claim : undefined;
  }

  /** For a table that was last written as `shape`. It still has an earlier name if a rename was given up. */
  lastOf(shape: TableShape): Claim | undefined {
    return this.of(shape) ?? this.all.findLast(({ layout }) => layout.oid === shape.oid);
  }

  set(claim: Claim): void {
    this.byView.set(viewName(claim.layout.table), claim);
  }

  remove(table: TableName): void {
    this.byView.delete(viewName(table));
  }

  /** A user's MODIFY COMMENT removes the mark that says whose a table or view is, so this first puts it back. */
  async readDefinitions(names: string[]): Promise<Map<string, Definition>> {
    const { pipelineId } = this.assignment;
    const definitions = await readDefinitions(this.connection, names);
    const isClaimed = (found: Definition): boolean =>
      this.byView.get(viewOfVersions(found.name))?.uuid === found.uuid ||
      (this.byView.has(found.name) && isViewOfCurrentRows(found));
    const unmarked = [...definitions.values()].filter((found) => found.madeBy === null && isClaimed(found));
    if (unmarked.length === 0) return definitions;
    for (const { name, comment } of unmarked)
      await alterTable(this.connection, name, [`modify ${ownedBy(pipelineId, comment)}`]);
    return readDefinitions(this.connection, names);
  }

  /** Keeps the names from other tables until the function that it returns is called. */
  reserve(layout: Layout, occupants: Map<string, Occupant>): () => void {
    const names = namesOf(layout.table);
    const made = names.flatMap((name) =>
      occupants.has(name) ? ((this.byView.get(name) ?? this.byView.get(viewOfVersions(name)))?.layout ?? []) : [],
    );
    const rival = [...made, ...names.flatMap((name) => this.reserved.get(name) ?? [])].find(
      ({ table, oid }) => oid !== layout.oid && !isSameTable(table, layout.table),
    );
    if (rival) {
      const { message, fix } = collision(rival.table, layout.table);
      const hint = `${fix} If the first is no longer published, drop ${viewName(rival.table)} and ${versionsName(rival.table)} in ClickHouse.`;
      throw new DiagnosedError({ code: 'destination_name_collision', summary: message, hint });
    }
    for (const name of names) this.reserved.set(name, layout);
    return () => {
      for (const name of names) if (this.reserved.get(name) === layout) this.reserved.delete(name);
    };
  }

  /** Throws unless each occupant of its names is the pipeline's own or one that the user agreed to replace. Returns the latter's UUIDs. */
  async assertMayReplace(table: TableName, occupants: Map<string, Occupant>): Promise<string[]> {
    const { pipelineId } = this.assignment;
    const foreign = namesOf(table)
      .flatMap((name) => occupants.get(name) ?? [])
      .filter(({ madeBy }) => madeBy !== pipelineId);
    const live = foreign.some(({ madeBy }) => madeBy !== null) ? await readLivePipelines(this.connection) : undefined;
    const occupantId = occupantIdOf(table, occupants);
    for (const { name, madeBy } of foreign) {
      // A table's comment goes on naming its pipeline after that is deleted, so only a live one has a claim.
      const claimedBy = madeBy !== null && live?.has(madeBy) ? madeBy : null;
      const verdict = decideOwnership(this.assignment, table, { claimedBy, isForeign: true, occupantId });
      if (verdict === 'fed_by_another') {
        throw new DiagnosedError({
          code: 'destination_table_taken',
          summary: `Another pipeline feeds ${name} in ClickHouse.`,
          hint: `Give this pipeline another database, or delete the other. If that one is gone for good, run there: DELETE FROM ${this.connection.table(STATE_TABLE)} WHERE pipeline_id = ${quoteText(claimedBy ?? '')};`,
        });
      }
      if (verdict === 'not_ours') throw notOurs(name);
    }
    return foreign.map(({ uuid }) => uuid);
  }
}
