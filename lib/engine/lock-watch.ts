import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration } from '@/lib/model/format';
import { describeHolder, identifyHolder, type DestinationLock } from '@/lib/model/pipelines/destination-lock';
import type { FoundLock } from './contract/destination';
import type { Session } from './session-context';
import type { MainStream } from './sync/main-stream';
import type { SyncedTable } from './tables/synced-table';

const LOOK_EVERY_MS = 500;
/** A shorter wait is part of a busy database's ordinary work. */
const SLOW_AFTER_MS = 750;

/** From the end of a write's wait, long enough for its table to have failed. */
const FAILS_WITHIN_MS = 3000;

interface KnownLock {
  lock: DestinationLock;
  foundAtMs: number;
  awaitedAtMs: number;
  hasFailedTable: boolean;
}

const failsOnLock = ({ incidents, isPaused }: SyncedTable): boolean =>
  !isPaused && incidents.latest?.code === 'destination_locked';

/** Asks the destination who is in the way while a write is slow, and logs when that begins and ends. */
export class LockWatch {
  private known = new Map<string, KnownLock>();

  constructor(
    private readonly session: Session,
    private readonly main: MainStream,
    /** Whether a cascade that cannot get at its file is what keeps the stream from staging more. */
    private readonly isIntakeLocked: () => boolean,
  ) {}

  get locks(): DestinationLock[] {
    return [...this.known.values()].map(({ lock }) => lock);
  }

  async run(): Promise<void> {
    const { signal, destination, tables, streamClock } = this.session;
    let hadJob = false;
    for (;;) {
      await sleep(LOOK_EVERY_MS, undefined, { signal });
      // The writes of a copy or a retry are not timed, so any job that lasts counts as slow.
      const hasJob = tables.all.some(({ job }) => job);
      const isSlow = (this.main.current?.writingForMs ?? 0) >= SLOW_AFTER_MS || (hadJob && hasJob);
      hadJob = hasJob;
      // A destination that cannot answer fails the writes too, and they say why.
      const found = isSlow || this.known.size > 0 ? await destination.findLocks?.().catch(() => undefined) : undefined;
      if (found) this.absorb(found);
      streamClock.setLocked(isSlow && (this.main.current?.isLocked === true || this.isIntakeLocked()));
    }
  }

  /** A table that has failed on a lock does not wait for it between two retries, and yet is still held up by it. */
  private absorb(found: FoundLock[]): void {
    const { tables, log } = this.session;
    const hasFailedTable = tables.all.some(failsOnLock);
    const [before, nowMs] = [this.known, Date.now()];
    this.known = new Map();
    for (const { id, lock, isAwaited } of found) {
      const known = before.get(id);
      const awaitedAtMs = isAwaited ? nowMs : known?.awaitedAtMs;
      if (awaitedAtMs === undefined || (!hasFailedTable && nowMs - awaitedAtMs > FAILS_WITHIN_MS)) continue;
      this.known.set(id, {
        lock,
        foundAtMs: known?.foundAtMs ?? nowMs,
        awaitedAtMs,
        hasFailedTable: hasFailedTable || known?.hasFailedTable === true,
      });
      if (known) continue;
      const text = `A write is waiting for a lock at the destination. It is held by ${describeHolder(lock)}.`;
      log.note({ level: 'warning', code: 'write_blocked', text, detail: identifyHolder(lock), hint: lock.nextStep });
    }
    for (const [id, { lock, foundAtMs, hasFailedTable: notable }] of before) {
      if (this.known.has(id)) continue;
      const holder = lock.pid === null ? 'A prepared transaction' : `Process ${lock.pid}`;
      const text = `${holder} is no longer in the way, after holding up writes for ${formatDuration(nowMs - foundAtMs + SLOW_AFTER_MS)}.`;
      // The activity has the failure that the lock caused, and so also gets its end. A shorter wait is only logged.
      log.note({ code: 'write_unblocked', text, detail: identifyHolder(lock), notable });
    }
  }
}
