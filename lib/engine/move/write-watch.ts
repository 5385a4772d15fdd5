import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { formatDuration } from '@/lib/model/format';
import { listNames } from '@/lib/model/tables/table-list';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';
import type { TableSet } from '../tables/table-set';
import type { CutoverTools } from './prepare-cutover';
import { countRowsWritten, readOpenWriters } from './source-writers';

/**
 * An idle session reports its writes to Postgres's statistics within 10 s. The watch that follows a cutover goes by
 * those, and after a shorter wait could take an earlier write for a later one.
 */
const QUIET_MS = 11_000;
const POLL_MS = 250;

/** Tells from the stream, the source's open transactions and its statistics whether it is still being written. */
export class WriteWatch {
  /** The stream does not show their writes, and an application that makes those has not been stopped. */
  unpublishedOids: number[] = [];
  private unpublishedCounts = new Map<string, string>();
  /** The last of those tables that were seen to be written, and when. */
  private unstreamed = { labels: [] as string[], atMs: 0 };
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
    while (!isExcused()) {
      const who = await this.whoIsWriting(client);
      if (who === undefined) return;
      describe(`Waiting until nothing has been written for ${formatDuration(QUIET_MS)}. ${who}`);
      await sleep(POLL_MS, undefined, { signal });
    }
  }

  private async noteUnstreamed(client: pg.Client): Promise<void> {
    const [before, counts] = [this.unpublishedCounts, await countRowsWritten(client, this.unpublishedOids)];
    this.unpublishedCounts = counts;
    const changed = [...counts.keys()].filter((label) => counts.get(label) !== before.get(label));
    // Nothing is known of the time before a table's first count either.
    if (changed.length > 0) this.busyAtMs = Date.now();
    const labels = changed.filter((label) => before.has(label));
    if (labels.length > 0) this.unstreamed = { labels, atMs: Date.now() };
  }

  private async whoIsWriting(client: pg.Client): Promise<string | undefined> {
    const [writer] = await readOpenWriters(client);
    await this.noteUnstreamed(client);
    if (writer) this.busyAtMs = Date.now();
    if (this.quietMs >= QUIET_MS) return undefined;
    const written = this.tables.all.filter(({ figures }) => (figures.lastCommitAtMs ?? 0) > Date.now() - QUIET_MS);
    const labels = written.map(({ shape }) => tableLabel(shape));
    if (this.unstreamed.atMs > Date.now() - QUIET_MS) labels.push(...this.unstreamed.labels);
    if (labels.length > 0) return `The latest writes were to ${listNames(labels)}.`;
    return writer ? `The ${writer} is in a transaction that has written.` : 'No write is being seen.';
  }
}
