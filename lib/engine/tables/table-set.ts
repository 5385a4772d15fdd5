import type { Failure, Step } from '@/lib/model/failure';
import { maxLsn, type Lsn } from '@/lib/model/lsn';
import { isSameTable, type TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { diagnose } from '@/lib/postgres/connection/diagnose';
import type { Assignment, DesiredState } from '../contract/assignment';
import { NEVER_WRITTEN, type TableRecord } from '../contract/records';
import type { Report } from '../contract/report';
import type { EventLog } from '../event-log';
import { Incidents } from '../incidents';
import { planChange } from '../schema/plan-change';
import { namesOf, SyncedTable, type Tally } from './synced-table';

const HOUR_MS = 3_600_000;

/** The tables that are published or have a record, and what has been reported about them. */
export class TableSet {
  rowsApplied = 0;
  private readonly tables = new Map<number, SyncedTable>();
  private paused = new Set<number>();
  private mainLsn = 0n;
  private isLoaded = false;
  private readonly reported = new Map<number, string>();
  private listChanged = false;

  constructor(
    private readonly assignment: Assignment,
    private readonly log: EventLog,
    private readonly onGoingLive?: () => void,
  ) {}

  get all(): SyncedTable[] {
    return [...this.tables.values()];
  }

  setDesired({ pausedTableOids }: DesiredState): void {
    this.paused = new Set(pausedTableOids);
    for (const table of this.tables.values()) table.isPaused = this.paused.has(table.oid);
  }

  /** Whether a restart of the table has been asked for since this record's copy was made. */
  isSuperseded({ shape, generation }: TableRecord): boolean {
    return generation < this.generationOf(shape.oid);
  }

  /** At the start of a session, takes the destination's word for where each table is. */
  load(checkpoint: Lsn, records: TableRecord[], published: Map<number, TableShape>): void {
    this.mainLsn = checkpoint;
    const stored = new Map(records.map((record) => [this.ensure(record.shape), record]));
    for (const table of this.tables.values()) {
      const [hadRecord, record] = [table.record !== undefined, stored.get(table)];
      table.apply({ kind: 'read', record, isSuperseded: record !== undefined && this.isSuperseded(record) });
      // A recreated slot gives every table a fresh start, also one that had ended in Error.
      if (hadRecord && !table.record) table.incidents.clear();
    }
    this.publish(published);
    this.isLoaded = this.listChanged = true;
  }

  publish(published: Map<number, TableShape>): void {
    for (const shape of published.values()) this.ensure(shape).shape = shape;
    for (const table of this.tables.values()) {
      const isPublished = published.has(table.oid);
      if (isPublished !== table.isPublished && this.isLoaded) {
        const text = isPublished
          ? 'Joined the publication.'
          : 'Left the publication. Its rows stay in the destination.';
        this.log.note({ code: isPublished ? 'table_added' : 'table_removed', text, table: table.shape, notable: true });
        this.listChanged = true;
      }
      table.isPublished = isPublished;
      if (!isPublished) this.reported.delete(table.oid);
      if (!isPublished && !table.record && !table.job) this.tables.delete(table.oid);
    }
  }

  isBeingLoadedAs(name: TableName): boolean {
    return this.all.some(
      ({ job, hasPosition }) => job && !hasPosition && namesOf(job).some((one) => isSameTable(one, name)),
    );
  }

  /**
   * The shape under which the table was last written, so that its copy can rename the destination's table. Undefined
   * where another table has been renamed to its old name, as that one's copy goes into the same destination table.
   */
  previousShape(table: SyncedTable): TableShape | undefined {
    const { shape, shapeLsn } = table.lastRecord ?? {};
    if (!shape || shapeLsn === NEVER_WRITTEN) return undefined;
    const bearsName = (other: SyncedTable): boolean =>
      [other.lastRecord && other.shape, other.lastRecord?.shape, other.job?.name].some(
        (name) => name && isSameTable(name, shape),
      );
    const isContested =
      !isSameTable(shape, table.shape) && this.all.some((other) => other !== table && bearsName(other));
    return isContested ? undefined : shape;
  }

  /** Call once a record is committed. */
  noteStored(table: SyncedTable, record: TableRecord): void {
    const { place } = record;
    const before = table.record?.place.kind;
    if (place.kind === 'stale' && before !== 'stale') {
      const { figures, retries } = table;
      const nowMs = Date.now();
      const isExplained = planChange(record.shape, table.shape).kind === 'copy';
      retries.recentCopiesAtMs = isExplained
        ? []
        : [...retries.recentCopiesAtMs.filter((atMs) => atMs > nowMs - HOUR_MS), nowMs];
      figures.size = undefined;
      const text = `Needs a new copy. ${place.reason}`;
      if (table.isPublished)
        this.log.note({ level: 'warning', code: 'copy_needed', text, table: table.shape, notable: true });
    }
    if (place.kind === 'main' && before !== 'main') this.onGoingLive?.();
    table.apply({ kind: 'stored', record });
  }

  countApplied({ figures }: SyncedTable, { inserts, updates, deletes }: Tally): void {
    figures.inserts += inserts;
    figures.updates += updates;
    figures.deletes += deletes;
    figures.applyCount++;
    figures.lastCommitAtMs = Date.now();
    this.rowsApplied += inserts + updates + deletes;
  }

  /** An error that no one has explained yet is the source's: destinations explain their own. */
  fail(table: SyncedTable, step: Step, error: unknown): Failure {
    const failure = table.incidents.fail(step, diagnose(error, 'source'));
    this.log.failure(failure, table.shape);
    return failure;
  }

  succeed(table: SyncedTable, step: Step): void {
    if (table.incidents.succeed(step))
      this.log.note({ code: 'table_recovered', text: 'Recovered.', table: table.shape });
  }

  /** `appliedLsn` is the main stream's, if it is running. */
  takeReport(appliedLsn = 0n): Pick<Report, 'tables' | 'publishedOids' | 'rowsApplied'> {
    this.mainLsn = maxLsn(this.mainLsn, appliedLsn);
    const published = this.all.filter(({ isPublished }) => isPublished);
    const tables = published
      .map((table) => table.report(this.mainLsn))
      .filter((report) => {
        const text = JSON.stringify(report);
        const isNew = this.reported.get(report.oid) !== text;
        this.reported.set(report.oid, text);
        return isNew;
      });
    const publishedOids = this.listChanged ? published.map(({ oid }) => oid) : null;
    this.listChanged = false;
    return { tables, publishedOids, rowsApplied: this.rowsApplied };
  }

  private generationOf(oid: number): number {
    return Math.max(this.assignment.generation, this.assignment.tableGenerations[oid] ?? 0);
  }

  private ensure(shape: TableShape): SyncedTable {
    let table = this.tables.get(shape.oid);
    if (!table) {
      table = new SyncedTable(shape, this.generationOf(shape.oid), new Incidents(this.assignment.settings));
      table.isPaused = this.paused.has(shape.oid);
      this.tables.set(shape.oid, table);
    }
    return table;
  }
}
