import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { formatDuration } from '@/lib/model/format';
import { listTables } from '@/lib/model/tables/table-list';
import type { TableName } from '@/lib/model/tables/table-name';
import type { TableSet } from '../tables/table-set';
import type { CutoverTools } from './prepare-cutover';
import { readOpenWriters } from './source-writers';

/**
 * An idle session reports its writes to Postgres's statistics within 10 s. The watch that follows a cutover goes by
 * those, and after a shorter wait could take an earlier write for a later one.
 */
const QUIET_MS = 11_000;
const POLL_MS = 250;

/** Tells from the stream, and from the source's open transactions, whether the source is still being written. */
export class WriteWatch {
  /** Nothing is known of the time before the session. */
  private busyAtMs = Date.now();

  constructor(private readonly tables: TableSet) {}

  get quietMs(): number {
    return (
      Date.now() -
      this.tables.all.reduce((latest, { figures }) => Math.max(latest, figures.lastCommitAtMs ?? 0), this.busyAtMs)
    );
  }

  countApplied(): Map<number, number> {
    return new Map(this.tables.all.map(({ oid, figures }) => [oid, figures.applyCount]));
  }

  writtenSince(counts: Map<number, number>): TableName[] {
    return this.tables.all
      .filter(({ oid, figures }) => figures.applyCount !== counts.get(oid))
      .map(({ shape }) => shape);
  }

  async isQuiet(client: pg.Client): Promise<boolean> {
    return (await this.whoIsWriting(client)) === undefined;
  }

  async untilQuiet(client: pg.Client, { signal, describe }: CutoverTools, isExcused: () => boolean): Promise<void> {
    for (let who; !isExcused() && (who = await this.whoIsWriting(client)); await sleep(POLL_MS, undefined, { signal }))
      describe(`Waiting until nothing has been written for ${formatDuration(QUIET_MS)}. ${who}`.trim());
  }

  private async whoIsWriting(client: pg.Client): Promise<string | undefined> {
    const [writer] = await readOpenWriters(client);
    if (writer) this.busyAtMs = Date.now();
    if (this.quietMs >= QUIET_MS) return undefined;
    const written = this.tables.all.filter(({ figures }) => (figures.lastCommitAtMs ?? 0) > Date.now() - QUIET_MS);
    if (written.length > 0) return `The latest writes were to ${listTables(written.map(({ shape }) => shape))}.`;
    return writer ? `The ${writer} is in a transaction that has written.` : 'No write is being seen.';
  }
}
