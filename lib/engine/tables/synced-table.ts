import type { Lsn } from '@/lib/model/lsn';
import type { TableCascade } from '@/lib/model/pipelines/cascade';
import type { TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import type { TableSize } from '@/lib/postgres/catalog/table-sizes';
import type { Staleness, TableRecord } from '../contract/records';
import type { TableReport } from '../contract/report';
import type { Incidents } from '../incidents';
import { isPositioned, NEW, nextAction, shownState, transition } from './lifecycle';
import type { Circumstances, TableAction, TableEvent, TableState } from './lifecycle';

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

export interface Tally {
  inserts: number;
  updates: number;
  deletes: number;
}

/** Measurements, which the lifecycle never looks at. */
interface Figures extends Tally, Pick<TableReport, 'copy' | 'lastCopy' | 'applyCount'> {
  size?: TableSize;
  lastCommitAtMs?: number;
  cascade?: TableCascade;
}

/** What is remembered of earlier attempts, besides their incidents. */
interface Retries {
  /** For a retry that is no incident. */
  notBeforeMs: number;
  /** In a row, for want of a free slot or sender. */
  triesWithoutRoom: number;
  /** When, within the last hour, it was found to need a copy that no schema change explains. */
  recentCopiesAtMs: number[];
  /** The destination failed as a whole while this table's job was writing, and that work has not been done since. */
  hasUnprovenWork: boolean;
}

/** All that the process knows of one source table. It outlives sessions; only its record outlives the process. */
export class SyncedTable {
  readonly oid: number;
  readonly figures: Figures = { inserts: 0, updates: 0, deletes: 0, applyCount: 0, copy: null, lastCopy: null };
  readonly retries: Retries = { notBeforeMs: 0, triesWithoutRoom: 0, recentCopiesAtMs: [], hasUnprovenWork: false };
  isPublished = false;
  isPaused = false;
  job: RunningJob | undefined;
  /** Rows that were left out, having changed again on the source, arrive by this position. */
  awaitsRowsUntilLsn = 0n;
  private current = NEW;

  constructor(
    /** The catalog's latest word on it. */
    public shape: TableShape,
    /** The latest restart request. */
    readonly generation: number,
    readonly incidents: Incidents,
  ) {
    this.oid = shape.oid;
  }

  get state(): TableState {
    return this.current;
  }

  apply(event: TableEvent): void {
    this.current = transition(this.current, event);
  }

  markStale(staleness: Staleness, record = this.record): void {
    this.apply({ kind: 'found stale', staleness, record });
  }

  get nextAction(): TableAction {
    return nextAction(this.current, this.circumstances);
  }

  /** As committed in the destination. Without one, the table awaits its first copy or one that was asked for. */
  get record(): TableRecord | undefined {
    return this.current.record;
  }

  /** Says what the destination's table looks like, even if its rows no longer count. */
  get lastRecord(): TableRecord | undefined {
    return this.current.kind === 'restarted' ? this.current.superseded : this.record;
  }

  get slot(): string | undefined {
    return this.current.kind === 'detached' ? this.current.slot : undefined;
  }

  /** Whether its rows in the destination can be brought up to date from the WAL. */
  get hasPosition(): boolean {
    return isPositioned(this.current);
  }

  get isMarkedStale(): boolean {
    return isPositioned(this.current) && this.current.foundStale !== undefined;
  }

  get dueAtMs(): number {
    const retryAt = this.incidents.latest?.nextRetryAt;
    return Math.max(this.retries.notBeforeMs, retryAt === null ? Infinity : retryAt ? Date.parse(retryAt) : 0);
  }

  /** `mainLsn` is how far the main stream has been applied. */
  report(mainLsn: Lsn): TableReport {
    const { oid, shape, generation, job, state, circumstances } = this;
    const { copy, size, lastCommitAtMs, cascade, ...counts } = this.figures;
    const slot = job?.slot ?? this.slot;
    return {
      oid,
      schema: shape.schema,
      name: shape.name,
      state: shownState(state, circumstances, copy ? Date.now() - Date.parse(copy.startedAt) : undefined, mainLsn),
      generation,
      phase: this.hasPosition ? 'streaming' : 'backfilling',
      startedEmpty: this.record?.startedEmpty ?? null,
      failure: ('failure' in state ? state.failure : circumstances.failure) ?? null,
      incidentCount: this.incidents.count,
      slot: slot === undefined ? null : { name: slot, checkedInAt: job?.checkedInAt()?.toISOString() ?? null },
      copy: copy && { ...copy },
      sizeBytes: size?.bytes ?? null,
      ...counts,
      lastCommitAt: lastCommitAtMs === undefined ? null : new Date(lastCommitAtMs).toISOString(),
      cascade: cascade && { ...cascade },
    };
  }

  private get circumstances(): Circumstances {
    const { isPublished, isPaused, job, incidents } = this;
    const awaitsCascade = incidents.of('cascade') !== undefined;
    return { isPublished, isPaused, hasJob: job !== undefined, awaitsCascade, failure: incidents.latest };
  }
}
