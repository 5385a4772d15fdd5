import { performance } from 'node:perf_hooks';
import { timeBy, type Phase, type TimeSpent } from '@/lib/model/monitoring/workload';

/** A quiet source writes some WAL that it is slow to flush, and so to send. Less than this is no backlog. */
const LEAST_BACKLOG_BYTES = 1024n * 1024n;

/** `overlapping` is reading that costs nothing, because the write under way would have been waited for anyway. */
type Activity = Exclude<Phase, 'locked'> | 'overlapping';

/** How a stream stands when it has nothing to read. */
interface Rest {
  isWriting: boolean;
  /** It is inside a transaction, or its last one was sent long after the commit. */
  expectsMore: boolean;
  /** How much WAL the source is known to have beyond the stream's position. */
  unreadBytes: bigint;
}

/** Books every moment of the main stream to one phase. The stream tells it of changes only, and never of a row. */
export class StreamClock {
  private spent = timeBy(() => 0);
  private activity: Activity | undefined;
  private sinceMs = 0;
  private loopIdleMs = 0;
  private isLocked = false;
  private isWriteAtSource = false;
  /** Reading had to wait for the last write to end. The next is then taken to set the pace too, while reading overlaps it. */
  private isPacedByWrites = false;

  read(isWriting: boolean, nowMs: number): void {
    this.enter(isWriting && this.isPacedByWrites ? 'overlapping' : 'decoding', nowMs);
  }

  /** A stream that is behind could use more from the source, whatever is being written. */
  rest({ isWriting, expectsMore, unreadBytes }: Rest, nowMs: number): void {
    // The source sends nothing while it reads through a large transaction or other tables' WAL, so its position counts too.
    const isBehind = expectsMore || unreadBytes > LEAST_BACKLOG_BYTES;
    if (isWriting && (this.isPacedByWrites || !isBehind)) this.enter('writing', nowMs);
    else this.enter(isBehind ? 'source' : 'idle', nowMs);
  }

  /** The next write is ready, and has to wait if the last is still under way. */
  queueWrite(isWriting: boolean): void {
    this.isPacedByWrites = isWriting;
    this.awaitWrite();
  }

  awaitWrite(): void {
    this.enter('writing', performance.now());
  }

  /** Nothing is measured until the stream next reads, rests or writes. */
  stop(): void {
    this.enter(undefined, performance.now());
    this.isLocked = false;
  }

  /** While this is set, the time of a write is the lock's. */
  setLocked(isLocked: boolean): void {
    if (isLocked === this.isLocked) return;
    this.book(performance.now());
    this.isLocked = isLocked;
  }

  /** While this is set, a write is reading values that the stream left out, and its time is the source's. */
  setWriteAtSource(isWriteAtSource: boolean): void {
    this.book(performance.now());
    this.isWriteAtSource = isWriteAtSource;
  }

  /** The whole milliseconds since the last call. */
  take(): TimeSpent {
    this.book(performance.now());
    const { spent } = this;
    this.spent = timeBy((phase) => spent[phase] % 1);
    return timeBy((phase) => Math.floor(spent[phase]));
  }

  private enter(activity: Activity | undefined, nowMs: number): void {
    if (activity === this.activity) return;
    this.book(nowMs);
    this.activity = activity;
  }

  private book(nowMs: number): void {
    const { activity, spent } = this;
    const elapsedMs = Math.max(0, nowMs - this.sinceMs);
    const { idleTime } = performance.nodeTiming;
    const waitedMs = Math.min(elapsedMs, idleTime - this.loopIdleMs);
    this.sinceMs += elapsedMs;
    this.loopIdleMs = idleTime;
    const writePhase = this.isWriteAtSource ? 'source' : this.isLocked ? 'locked' : 'writing';
    if (activity === 'source' || activity === 'writing') {
      // The process reads its sockets and encodes a batch meanwhile, and neither server is to blame for that.
      spent[activity === 'writing' ? writePhase : activity] += waitedMs;
      spent.decoding += elapsedMs - waitedMs;
    } else if (activity) {
      spent[activity === 'overlapping' ? writePhase : activity] += elapsedMs;
    }
  }
}
