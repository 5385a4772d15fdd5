import type { Failure } from '@/lib/model/failure';
import { parseLsn, type Lsn } from '@/lib/model/lsn';
import type { TableCascade } from '@/lib/model/pipelines/cascade';
import type { TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import type { TableSize } from '@/lib/postgres/catalog/table-sizes';
import { SchemaChanged, type CopyNeeded } from '../contract/destination';
import type { Staleness, TableRecord } from '../contract/records';
import type { TableReport } from '../contract/report';
import type { Incidents } from '../incidents';
import { planChange } from '../schema/plan-change';

export function stalenessOf(error: CopyNeeded): Staleness {
  return { reason: error.message, bySchemaChange: error instanceof SchemaChanged };
}

export const LEFT_PUBLICATION: Staleness = { reason: 'It left the publication for a time.', bySchemaChange: false };

/** A retried copy that has got this far is shown as a copy again, with its failure beside it. */
const RETRY_LOOKS_SOUND_MS = 3000;
const HOUR_MS = 3_600_000;

export interface RunningJob {
  /** The name under which it may write the table. */
  name: TableName;
  /** The shape that the destination's table has, where a copy is to bring that table along. */
  previous: TableShape | undefined;
  slot: string | undefined;
  checkedInAt: () => Date | null;
}

/** The destination's tables that a job may write or rename. */
export function namesOf({ name, previous }: RunningJob): TableName[] {
  return previous ? [name, previous] : [name];
}

/** All that the process knows of one source table. It outlives sessions; only `record` outlives the process. */
export class SyncedTable {
  readonly oid: number;
  isPublished = false;
  isPaused = false;
  /** As committed in the destination. Without one, the table awaits its first copy or one that was asked for. */
  record: TableRecord | undefined;
  /** The record from before a restart that was asked for. The destination's table keeps that shape until the copy. */
  superseded: TableRecord | undefined;
  /** The destination failed as a whole while this table's job was writing, and that work has not been done since. */
  hasUnprovenWork = false;
  /** Some of its partitions have to be copied again. */
  needsRefresh = false;
  /** Rows that were left out, having changed again on the source, arrive by this position. */
  awaitsRowsUntilLsn = 0n;
  /** Why the copy that it needs is left to the operator. */
  blockedBy: Failure | undefined;
  job: RunningJob | undefined;
  /** When, within the last hour, it was found to need a copy that no schema change explains. */
  recentCopiesAtMs: number[] = [];
  /** For a retry that is no incident. */
  notBeforeMs = 0;
  /** In a row, for want of a free slot or sender. */
  triesWithoutRoom = 0;
  size: TableSize | undefined;
  copy: TableReport['copy'] = null;
  lastCopy: TableReport['lastCopy'] = null;
  readonly applied = { inserts: 0, updates: 0, deletes: 0, applyCount: 0 };
  lastCommitAtMs: number | undefined;
  cascade: TableCascade | undefined;
  private verdict: { record: TableRecord | undefined; staleness: Staleness } | undefined;

  constructor(
    /** The catalog's latest word on it. */
    public shape: TableShape,
    /** The latest restart request. */
    readonly generation: number,
    readonly incidents: Incidents,
  ) {
    this.oid = shape.oid;
  }

  /** Says what the destination's table looks like, even if its rows no longer count. */
  get lastRecord(): TableRecord | undefined {
    return this.record ?? this.superseded;
  }

  get place(): TableRecord['place'] | undefined {
    return this.record?.place;
  }

  get slot(): string | undefined {
    return this.place?.kind === 'slot' ? this.place.slot : undefined;
  }

  /** Whether its rows in the destination can be brought up to date from the WAL. */
  get hasPosition(): boolean {
    return this.place?.kind === 'main' || this.place?.kind === 'slot';
  }

  /** Why it was found to be beyond catching up, until the scheduler has stored that. */
  get staleness(): Staleness | undefined {
    return this.hasPosition && this.verdict?.record === this.record ? this.verdict?.staleness : undefined;
  }

  /** The verdict holds for the record that it was reached on, and lapses if the table has moved on since. */
  condemn(staleness: Staleness, record = this.record): void {
    this.verdict = { record, staleness };
  }

  noteCopyNeeded({ shape }: TableRecord): void {
    const nowMs = Date.now();
    const isExplained = planChange(shape, this.shape).kind === 'copy';
    this.recentCopiesAtMs = isExplained
      ? []
      : [...this.recentCopiesAtMs.filter((atMs) => atMs > nowMs - HOUR_MS), nowMs];
  }

  /** While its staged changes cannot be merged it takes no more in, and keeps its place in the WAL instead. */
  get awaitsCascade(): boolean {
    return this.incidents.of('cascade') !== undefined;
  }

  get dueAtMs(): number {
    const retryAt = this.incidents.latest?.nextRetryAt;
    return Math.max(this.notBeforeMs, retryAt === null ? Infinity : retryAt ? Date.parse(retryAt) : 0);
  }

  /** `mainLsn` is how far the main stream has been applied. */
  report(mainLsn: Lsn): TableReport {
    const { oid, shape, generation, job, copy, lastCopy, size, applied, lastCommitAtMs } = this;
    const slot = job?.slot ?? this.slot;
    return {
      oid,
      schema: shape.schema,
      name: shape.name,
      state: this.state(mainLsn),
      generation,
      phase: this.hasPosition ? 'streaming' : 'backfilling',
      startedEmpty: this.record?.startedEmpty ?? null,
      failure: this.finalFailure() ?? this.incidents.latest ?? null,
      incidentCount: this.incidents.count,
      slot: slot === undefined ? null : { name: slot, checkedInAt: job?.checkedInAt()?.toISOString() ?? null },
      copy: copy && { ...copy },
      lastCopy,
      sizeBytes: size?.bytes ?? null,
      ...applied,
      lastCommitAt: lastCommitAtMs === undefined ? null : new Date(lastCommitAtMs).toISOString(),
      cascade: this.cascade && { ...this.cascade },
    };
  }

  private finalFailure(): Failure | undefined {
    return this.place?.kind === 'halted' ? this.place.failure : this.blockedBy;
  }

  private state(mainLsn: Lsn): TableReport['state'] {
    const { copy, place } = this;
    if (this.finalFailure()) return 'error';
    if (this.isPaused && place?.kind !== 'main' && !copy) return 'paused';
    if (this.incidents.latest && !(copy && Date.now() - Date.parse(copy.startedAt) > RETRY_LOOKS_SOUND_MS))
      return 'error';
    if (copy || this.needsRefresh) return 'copying';
    // Just handed over, it may be ahead of the others, and a reader would see part of a transaction.
    if (place?.kind === 'main') return parseLsn(place.position) <= mainLsn ? 'live' : 'copied';
    return place?.kind === 'slot' ? 'copied' : 'queued';
  }
}
