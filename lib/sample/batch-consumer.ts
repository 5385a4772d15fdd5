import type pg from 'pg';

const BATCH_SLOT = 'batch_export';

const RUN_EVERY_MS = 60_000;
/** In a write burst it runs early, or it would be what fills the disk. */
const LARGEST_BACKLOG_BYTES = 32 * 1024 ** 2;

/** Stands for a tool that syncs on a schedule: its slot is idle, and falls behind between runs. */
export class BatchConsumer {
  private ranAtMs = 0;

  /** A missing slot is made only with `create`, so that one dropped for practice stays dropped. */
  async tend(source: pg.Client, { create }: { create: boolean }): Promise<void> {
    const { rows } = await source.query<{ lost: boolean; backlog: number }>(
      `select wal_status = 'lost' as lost, (pg_current_wal_lsn() - confirmed_flush_lsn)::float8 as backlog
       from pg_replication_slots where slot_name = $1`,
      [BATCH_SLOT],
    );
    const [slot] = rows;
    // The trouble that loses the pipeline's slot takes this one with it.
    if (slot?.lost) await source.query('select pg_drop_replication_slot($1)', [BATCH_SLOT]);
    if (slot ? slot.lost : create) {
      await source.query(`select pg_create_logical_replication_slot($1, 'pgoutput')`, [BATCH_SLOT]);
    } else if (slot && (slot.backlog > LARGEST_BACKLOG_BYTES || Date.now() - this.ranAtMs >= RUN_EVERY_MS)) {
      await source.query('select pg_replication_slot_advance($1, pg_current_wal_lsn())', [BATCH_SLOT]);
    } else return;
    this.ranAtMs = Date.now();
  }
}
