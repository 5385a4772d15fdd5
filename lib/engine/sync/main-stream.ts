import { EventEmitter, once } from 'node:events';
import { maxLsn, type Lsn } from '@/lib/model/lsn';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import type { HistoryMark } from '@/lib/model/sources/history';
import { CopyNeeded, PreparationNeeded, TryAgain } from '../contract/errors';
import { historyMark, type StreamRecord } from '../contract/records';
import type { Session } from '../session-context';
import { markOf } from '../slots/main-slot-history';
import { TableTrouble } from '../stream/batch';
import { ChangeStream, StreamEnded } from '../stream/change-stream';
import type { ProgressKeeper } from '../stream/stream-writes';
import { stale, stalenessOf } from '../tables/lifecycle';
import { detachTables } from './detach';
import { moveTables } from './move-tables';
import { prepareTable } from './prepare-table';

/**
 * The stream that feeds every Live table. When one of them fails, its connections are closed, which rolls back what was
 * not committed. The other tables' changes are then read again from the checkpoint.
 */
export class MainStream {
  /** Undefined while it connects. */
  current: ChangeStream | undefined;
  /** How far the last stream to end had read, whatever it stored. */
  readLsn: Lsn | undefined;
  private readonly events = new EventEmitter().setMaxListeners(0);
  /** The last one that was closed only to be opened again. */
  private renewed: ChangeStream | undefined;
  private readonly keeper: ProgressKeeper = {
    describe: (checkpoint) => {
      const last = this.current?.lastCommit;
      if (last) this.record = { ...this.record, lastCommit: markOf(last) };
      return { checkpoint, stream: last && this.record };
    },
    confirmable: (position) => position,
  };

  constructor(
    private readonly session: Session,
    private checkpoint: Lsn,
    private record: StreamRecord,
  ) {}

  get position(): Lsn {
    return this.current?.position ?? this.checkpoint;
  }

  get storedLsn(): Lsn {
    return this.current?.storedLsn ?? this.checkpoint;
  }

  /** Its last commit may still be on its way to the destination. */
  get history(): HistoryMark {
    return historyMark({ ...this.record, checkpoint: this.storedLsn });
  }

  /** Runs `work` with the stream standing still, from `atLsn` on. See `ChangeStream.hold`. `signal` has to abort with the session. */
  async hold<Result>(
    work: (stream: ChangeStream) => Promise<Result> | Result,
    atLsn = 0n,
    signal?: AbortSignal,
  ): Promise<Result> {
    for (;;) {
      signal?.throwIfAborted();
      const stream = this.current;
      let began = false as boolean;
      try {
        if (stream) {
          return await stream.hold(
            atLsn,
            () => {
              began = true;
              return work(stream);
            },
            signal,
          );
        }
      } catch (error) {
        if (began || !(error instanceof StreamEnded)) throw error;
      }
      if (this.current === stream || !this.current)
        await once(this.events, 'open', { signal: signal ?? this.session.signal });
    }
  }

  /**
   * Postgres 14 does not notice ATTACH or DETACH on an open connection, so there the stream connects again. Call this for
   * the position from which `stream` feeds a table, as that is after any ATTACH or DETACH that its rows show.
   */
  reconnectIfNeeded(stream: ChangeStream, atLsn: Lsn): void {
    if (this.session.catalog.missesAttachments && atLsn > this.checkpoint) this.renewAt(stream, atLsn);
  }

  /** Ends when the stream is closed from a hold, or with a failure that no single table is to blame for. */
  async run(): Promise<void> {
    const { session } = this;
    for (;;) {
      const stream = await ChangeStream.open(session, {
        slot: mainSlotName(session.assignment.pipelineId),
        startLsn: this.checkpoint,
        keeper: this.keeper,
        isEager: session.assignment.settings.batchWaitMs === 0,
        clock: session.streamClock,
        signal: session.signal,
      });
      for (const table of session.tables.all) {
        const { state } = table;
        if (state.kind === 'streaming') stream.routes.add(table, state.record, maxLsn(this.checkpoint, state.position));
      }
      for (const atLsn of new Set(stream.routes.entries.map(({ fromLsn }) => fromLsn)))
        this.reconnectIfNeeded(stream, atLsn);
      if (stream.isUnconverted) this.renewAt(stream, session.source.unconvertedBeforeLsn);
      this.current = stream;
      this.events.emit('open');
      const trouble = await stream
        .run()
        .catch((error: unknown) => {
          if (!(error instanceof TableTrouble || error instanceof TryAgain) || session.signal.aborted) throw error;
          return error;
        })
        .finally(() => {
          this.current = undefined;
          this.checkpoint = stream.storedLsn;
          this.readLsn = stream.position;
        });
      if (trouble instanceof TableTrouble) await this.leaveOut(trouble);
      else if (!trouble && this.renewed !== stream) return;
    }
  }

  private renewAt(stream: ChangeStream, atLsn: Lsn): void {
    const renew = async (): Promise<void> => {
      await stream.storePosition();
      this.renewed = stream;
      stream.close();
    };
    // A stream that ends first is opened again anyway, and one whose write failed says so itself.
    stream.hold(atLsn, renew).catch(() => undefined);
  }

  private async leaveOut({ table, cause }: TableTrouble): Promise<void> {
    if (cause instanceof PreparationNeeded) {
      const prepare = (): Promise<void> => prepareTable(this.session, table, cause);
      // Waiting for the work costs less than the repair that a table would need after losing its place.
      const options = { hasFailed: true, onlyWithSlot: true };
      const standsAside =
        !cause.work.isBrief &&
        (await detachTables(this.session, [table], this.checkpoint, options, () => void prepare()));
      if (!standsAside) await prepare();
    }
    if (cause instanceof TryAgain) return;
    if (cause instanceof CopyNeeded) {
      await moveTables(this.session, [[table, stale(stalenessOf(cause))]]);
      return;
    }
    await detachTables(this.session, [table], this.checkpoint, { hasFailed: true }, () => {
      this.session.tables.fail(table, 'ingestion', cause);
    });
  }
}
