// Switches a move over to its new database.
//
//   1. prepare      Wait until the schemas are equal and the stream is close behind (`prepare-cutover.ts`).
//   2. stop_writes  Record "freezing", make the source read-only and end its sessions. Or wait until it is quiet.
//   3. drain        Write a mark into the WAL, and stream up to it. Every acknowledged commit lies before that mark.
//   4. hand_over    Set the sequences, and make the triggers and keys that had to wait, in one transaction.
//   5. confirm      Take the source's counts of writes, write a second mark, and hold the stream there. If nothing has
//                   changed since the first mark, record "done".
//
// Read-only is only a default, so a write can come at any time. One before the first mark is replicated, one between the
// marks fails step 5, and one after the counts were taken shows in them, which the runner watches from then on.
//
// Only the state store says how a cutover ends (`contract/cutover.ts`), and nothing before "done" is final. After a crash
// the next process begins at step 1: freezing again changes nothing, and step 1 takes away what step 4 had made. After a
// failure or Cancel the runner gives the source its writes back, and replication simply goes on.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type pg from 'pg';
import { DiagnosedError } from '@/lib/model/failure';
import { formatCountOf, formatDuration } from '@/lib/model/format';
import { formatLsn } from '@/lib/model/lsn';
import { listTables } from '@/lib/model/tables/table-list';
import { closeConnection } from '@/lib/postgres/connection/connection';
import { diagnose } from '@/lib/postgres/connection/diagnose';
import { freezerName, freezeSource, readOwnSetting, readWriteCounts } from '@/lib/postgres/freeze';
import { readSequenceValues, type SequenceValue } from '@/lib/postgres/schema/sequences';
import { checkDestinationTables } from '../bookkeeping';
import type { CutoverChange, CutoverRequest, SaveCutover } from '../contract/cutover';
import { failpoint } from '../contract/failpoint';
import { CutoverEnded, CutoverSteps } from './cutover-steps';
import { whenReady, type CutoverTools } from './prepare-cutover';
import { isSourceLocked, isStillCurrent, type SchemaReading } from './read-schema';
import { assertMayFreeze, assertNonePrepared, markWal, readOpenWriters } from './source-writers';
import { assertNoneForgotten, unpublishedOids } from './unpublished-tables';
import type { WriteWatch } from './write-watch';

/** Past this, the application is better served by the old database. */
const LONGEST_PAUSE_MS = 60_000;
/** Long enough for a busy writer that ignores the read-only default to connect again, and show itself. */
const LEAST_WATCH_MS = 150;

const SESSION = { lock_timeout: '5s', synchronous_commit: 'local', default_transaction_read_only: 'off' };

function writtenMeanwhile(what: string): DiagnosedError {
  return new DiagnosedError({
    code: 'cutover_source_written',
    summary: `The source was written after its writes had been stopped: ${what}.`,
    hint: 'Nothing is lost, as replication goes on. Read-only is only a default, which a role or a transaction can override. Stop that writer, and begin the cutover again.',
  });
}

const tooSlow = (): DiagnosedError =>
  new DiagnosedError({
    code: 'cutover_too_slow',
    summary: `The cutover had not finished after a pause of ${formatDuration(LONGEST_PAUSE_MS)}.`,
    hint: 'Its steps show what it was waiting for. Remove that cause, and begin the cutover again.',
  });

interface Attempt {
  reading: SchemaReading;
  freezes: boolean;
  /** Removes what step 4 has made. */
  takeBack: () => Promise<unknown>;
}

export class Cutover {
  /** "Done" has been sent to the state store, so the application may be using the destination. */
  mayBeDone = false;
  /** Resolves when the source is no longer held read-only by this attempt. */
  pause: Promise<unknown> = Promise.resolve();
  private readonly steps: CutoverSteps;
  private readonly tools: CutoverTools;

  constructor(
    tools: Omit<CutoverTools, 'describe'>,
    /** The runner may change it while it runs. */
    readonly request: CutoverRequest,
    private readonly writes: WriteWatch,
    save: SaveCutover,
  ) {
    this.steps = new CutoverSteps(request.id, save, tools.signal);
    this.tools = { ...tools, describe: (detail) => this.steps.describe(detail) };
  }

  /** A cutover that is done never returns, as its process is about to be stopped. */
  async run(): Promise<void> {
    const { session, signal } = this.tools;
    let client: pg.Client | undefined;
    try {
      this.steps.begin('prepare');
      ({ client } = await session.source.connect(
        { ...SESSION, application_name: freezerName(session.assignment.pipelineId) },
        signal,
      ));
      await this.takeSteps(client);
    } catch (error) {
      // A session that has failed as a whole is for the runner to judge, which can tell a crash or a restart from an outage.
      if (signal.aborted || error instanceof CutoverEnded) return;
      await this.fail(error);
    } finally {
      if (client) closeConnection(client);
    }
  }

  private async takeSteps(client: pg.Client): Promise<void> {
    const { steps, request, writes, tools } = this;
    const check = async (reading: SchemaReading): Promise<void> => {
      await assertNonePrepared(client);
      writes.unpublishedOids = unpublishedOids(tools.session, reading);
      await assertNoneForgotten(client, tools.session.assignment.publication, writes.unpublishedOids);
      // One that the role may not read would otherwise fail the cutover inside the pause.
      await this.readSequences(client, reading);
    };
    await assertNonePrepared(client);
    if (!request.freezeSource) {
      // The operator is asked to stop the writers only once nothing else is in the way.
      await whenReady(tools, ({ reading }) => check(reading).then(() => true));
      steps.begin('stop_writes');
    }
    while (!this.mayBeDone) {
      await writes.untilQuiet(client, tools, () => request.freezeSource);
      await whenReady(tools, async ({ reading }, takeBack) => {
        const freezes = request.freezeSource;
        await check(reading);
        if (freezes) await assertMayFreeze(client);
        if (!(await isStillCurrent(client, reading))) return false;
        // A writer has come back, so the loop waits for it again.
        if (!freezes && !(await writes.isQuiet(client))) return true;
        failpoint('cutover-prepared');
        await (this.pause = this.limitPause(this.switchOver(client, { reading, freezes, takeBack })));
        // Returning would let the schema's follower go on, and take away what step 4 has made.
        if (!tools.session.signal.aborted) await once(tools.session.signal, 'abort');
        return true;
      });
    }
  }

  private async fail(error: unknown): Promise<void> {
    this.steps.end('failed');
    await this.steps.save({ kind: 'failed', cause: diagnose(error, 'source').diagnosis }).catch(() => undefined);
  }

  /** Recording the failure is enough, since the runner then withdraws the request, and that ends the steps. */
  private async limitPause(steps: Promise<void>): Promise<void> {
    const timer = setTimeout(() => void this.fail(tooSlow()), LONGEST_PAUSE_MS);
    try {
      await steps;
    } catch (error) {
      // `whenReady` would wait this out, with the source read-only.
      throw isSourceLocked(error) ? writtenMeanwhile('a table is being altered') : error;
    } finally {
      clearTimeout(timer);
    }
  }

  private async switchOver(client: pg.Client, { reading, freezes, takeBack }: Attempt): Promise<void> {
    const { steps, writes } = this;
    const { session, main, follower, signal } = this.tools;
    let stopped = `Nothing was written for ${formatDuration(writes.quietMs)}.`;
    if (freezes) {
      steps.begin('stop_writes');
      await steps.save({ kind: 'freezing', wasReadOnly: await readOwnSetting(client) });
      failpoint('cutover-freezing');
      stopped = `Made the source read-only, and ended ${formatCountOf(await freezeSource(client), 'session')}.`;
      failpoint('cutover-frozen');
    }

    steps.begin('drain', stopped);
    await assertNonePrepared(client);
    const [firstMark, watched] = [await markWal(client), sleep(LEAST_WATCH_MS)];
    const [sequences, applied] = await Promise.all([
      this.readSequences(client, reading),
      main.hold(() => writes.countApplied(), firstMark, signal),
    ]);
    failpoint('cutover-drained');

    steps.begin('hand_over', `Replicated every commit up to ${formatLsn(firstMark)}.`);
    const handedOver = await follower.carrier.handOver(sequences);
    failpoint('cutover-handed-over');

    steps.begin('confirm', handedOver);
    await Promise.all([watched, checkDestinationTables(session)]);
    const writeCounts = await readWriteCounts(client);
    await this.assertUntouched(client, reading, sequences);
    const done = { kind: 'done', position: formatLsn(firstMark), writeCounts } as const;
    await main.hold(
      async (stream) => {
        await this.confirm(reading, applied, { ...done, quietMs: freezes ? null : writes.quietMs }).catch(
          async (error: unknown) => {
            // The stream is about to go on, and its rows must not meet the triggers and keys of step 4.
            await takeBack();
            throw error;
          },
        );
        stream.close();
      },
      await markWal(client),
      signal,
    );
  }

  /** With the stream held at the second mark. */
  private async confirm(reading: SchemaReading, applied: Map<number, number>, done: CutoverChange): Promise<void> {
    const { follower, signal } = this.tools;
    const written = this.writes.writtenSince(applied);
    if (written.length > 0) throw writtenMeanwhile(listTables(written));
    const behind = follower.tablesBehind(reading).map(({ shape }) => shape);
    if (behind.length > 0) {
      const summary = `These tables stopped being Live during the cutover: ${listTables(behind)}.`;
      throw new DiagnosedError({ code: 'cutover_blocked', summary, hint: 'Begin it again once they are Live.' });
    }
    failpoint('cutover-confirmed');
    this.mayBeDone = true;
    this.steps.end('done');
    await this.steps.save(done).catch(async (error: unknown) => {
      // A refusal may answer the repeat of a save that did succeed. If so the runner stops this process, and nothing may
      // be taken back. Otherwise it withdraws the request.
      if (!signal.aborted) await once(signal, 'abort');
      throw error;
    });
    failpoint('cutover-done');
  }

  private readSequences(client: pg.Client, { schema }: SchemaReading): Promise<SequenceValue[]> {
    const names = [...schema.items.values()].flatMap(({ kind, name }) =>
      kind === 'sequence' ? name.slice('sequence '.length) : [],
    );
    return readSequenceValues(client, names);
  }

  /** What the stream cannot show. */
  private async assertUntouched(client: pg.Client, reading: SchemaReading, sequences: SequenceValue[]): Promise<void> {
    const [writer] = await readOpenWriters(client);
    if (writer) throw writtenMeanwhile(`${writer} is in a transaction that has written`);
    await assertNonePrepared(client);
    if (!(await isStillCurrent(client, reading))) throw writtenMeanwhile('its schema has changed');
    const moved = (await this.readSequences(client, reading)).find(
      (now, index) => !isDeepStrictEqual(now, sequences[index]),
    );
    if (moved) throw writtenMeanwhile(`the sequence ${moved.name} has moved`);
  }
}
