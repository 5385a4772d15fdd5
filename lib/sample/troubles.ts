import type pg from 'pg';
import { recreateSlot } from '@/lib/control/pipelines/recreate-slot';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import type { SampleTrouble } from '@/lib/model/sample/api';
import type { Store } from '@/lib/store/store';
import { ACTOR } from './records';
import type { RunningSample } from './running-sample';

const LONGEST_BURST_MS = 3 * 60_000;
const REJECTING_CONSTRAINT = 'no_wallet_payments';
const ROUNDS_TO_LOSE_A_SLOT = 5;

interface Scene extends RunningSample {
  store: Store;
  pipelineId: string;
}

interface Trouble {
  /** False if the sample is not yet far enough along, and it has to be tried again. */
  cause(scene: Scene): boolean | Promise<boolean>;
  undo(scene: Scene): void | Promise<void>;
  /** Whether it has ended other than by its switch. */
  isOver?(scene: Scene): boolean | Promise<boolean>;
}

async function slotStatus(source: pg.Client, pipelineId: string): Promise<'missing' | 'lost' | 'usable'> {
  const { rows } = await source.query<{ wal_status: string | null }>(
    'select wal_status from pg_replication_slots where slot_name = $1 and confirmed_flush_lsn is not null',
    [mainSlotName(pipelineId)],
  );
  if (!rows[0]) return 'missing';
  return rows[0].wal_status === 'lost' ? 'lost' : 'usable';
}

/** As it happens in earnest: WAL outgrows the retention limit, and a checkpoint removes what the slot still needs. */
async function loseSlot(source: pg.Client, pipelineId: string): Promise<boolean> {
  if ((await slotStatus(source, pipelineId)) === 'missing') return false;
  await source.query('alter system set max_slot_wal_keep_size = 0');
  try {
    await source.query('select pg_reload_conf()');
    for (let round = 0; round < ROUNDS_TO_LOSE_A_SLOT; round++) {
      await source.query(
        `select pg_logical_emit_message(false, 'sample', ''), pg_switch_wal() from generate_series(1, 2)`,
      );
      await source.query('checkpoint');
      if ((await slotStatus(source, pipelineId)) === 'lost') return true;
    }
    return false;
  } finally {
    await source.query('alter system reset max_slot_wal_keep_size');
    await source.query('select pg_reload_conf()');
  }
}

/** Leaves the rows that are there alone, so that it is a new payment which the destination refuses. */
async function addConstraint(destination: pg.Client): Promise<boolean> {
  const { rowCount } = await destination.query(`select where to_regclass('payments') is not null`);
  if (rowCount === 0) return false;
  await destination.query(`alter table payments drop constraint if exists ${REJECTING_CONSTRAINT},
    add constraint ${REJECTING_CONSTRAINT} check (method <> 'wallet') not valid`);
  return true;
}

function hasUsableSlot({ servers, pipelineId }: Scene): Promise<boolean> {
  return servers.asSuperuser('source', async (source) => (await slotStatus(source, pipelineId)) === 'usable');
}

export const TROUBLES: Record<SampleTrouble, Trouble> = {
  write_burst: {
    cause({ traffic }) {
      traffic.burstUntilMs = Date.now() + LONGEST_BURST_MS;
      return true;
    },
    undo({ traffic }) {
      traffic.burstUntilMs = 0;
    },
    isOver: ({ traffic }) => Date.now() >= traffic.burstUntilMs,
  },

  rejected_table: {
    async cause({ servers }) {
      if (!(await servers.asSuperuser('destination', addConstraint))) return false;
      await servers.asSuperuser('source', (source) => source.query(`select sell(1, 'wallet')`));
      return true;
    },
    async undo({ servers }) {
      const sql = `alter table if exists payments drop constraint if exists ${REJECTING_CONSTRAINT}`;
      await servers.asSuperuser('destination', (destination) => destination.query(sql));
    },
  },

  destination_outage: {
    cause({ servers }) {
      servers.link.cut();
      return true;
    },
    undo: ({ servers }) => servers.link.open(),
  },

  lost_slot: {
    cause: ({ servers, pipelineId }) => servers.asSuperuser('source', (source) => loseSlot(source, pipelineId)),
    async undo(scene) {
      if (!(await hasUsableSlot(scene))) await recreateSlot(scene.store, ACTOR, scene.pipelineId);
    },
    isOver: hasUsableSlot,
  },
};
