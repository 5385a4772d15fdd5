import type pg from 'pg';
import { startPipeline, stopPipeline } from '@/lib/control/pipelines/lifecycle';
import { recreateSlot } from '@/lib/control/pipelines/recreate-slot';
import { updatePipeline } from '@/lib/control/pipelines/update-pipeline';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import type { SampleTrouble } from '@/lib/model/sample/api';
import { obstacleTo, type SampleFacts } from '@/lib/model/sample/facts';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import { readSampleRow, reportTrouble } from '@/lib/store/sample/sample';
import type { Scene } from './running-sample';

const LONGEST_BURST_MS = 3 * 60_000;
const REJECTING_CONSTRAINT = 'no_wallet_payments';
const ROUNDS_TO_LOSE_A_SLOT = 5;
/** The shop's rush uses this up in about a minute. */
const BUDGET_STEP_BYTES = 64 * 1024 ** 2;

interface Trouble {
  /** False if the sample is not yet far enough along, and it has to be tried again. */
  cause(scene: Scene): boolean | Promise<boolean>;
  undo?(scene: Scene): void | Promise<void>;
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

export async function readFacts(scene: Scene): Promise<SampleFacts> {
  const ofReplica = await scene.servers.shop.inspectReplica(mainSlotName(scene.pipelineId));
  return { hasUsableSlot: await hasUsableSlot(scene), ...ofReplica };
}

/** A budget that is small, but above what the slot retains already, so that the warning comes before the drop. */
async function smallBudget({ servers, pipelineId }: Scene): Promise<number | undefined> {
  const sql = `select (pg_current_wal_lsn() - restart_lsn)::float8 as retained
    from pg_replication_slots where slot_name = $1 and wal_status <> 'lost'`;
  const { rows } = await servers.asSuperuser('source', (source) =>
    source.query<{ retained: number }>(sql, [mainSlotName(pipelineId)]),
  );
  return rows[0] && (Math.round(rows[0].retained / BUDGET_STEP_BYTES) + 1) * BUDGET_STEP_BYTES;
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
    async isOver({ servers }) {
      const sql = `select from pg_constraint where conname = '${REJECTING_CONSTRAINT}'`;
      return (await servers.asSuperuser('destination', (destination) => destination.query(sql))).rowCount === 0;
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
      if (!(await hasUsableSlot(scene))) await recreateSlot(scene.store, scene.pipelineId);
    },
    isOver: hasUsableSlot,
  },

  // The pipeline is stopped because a slot that is caught up or gaining is never dropped.
  wal_budget: {
    async cause(scene) {
      const { store, pipelineId, traffic } = scene;
      const [pipeline, to] = [await findPipeline(store.db, pipelineId), await smallBudget(scene)];
      if (!pipeline || !to) return false;
      const budgetChange = { from: pipeline.settings.maxWalBytes, to, wasRunning: pipeline.wanted === 'running' };
      // It is active from before its first change, so that one which was cut short is found to be over, and is undone.
      await reportTrouble(store, 'wal_budget', true, { budgetChange });
      await stopPipeline(store, pipelineId);
      await updatePipeline(store, pipelineId, { settings: { maxWalBytes: to } });
      traffic.rushesSlot = mainSlotName(pipelineId);
      return true;
    },
    async undo(scene) {
      const { store, pipelineId, traffic } = scene;
      traffic.rushesSlot = undefined;
      const { budgetChange } = await readSampleRow(store);
      const pipeline = await findPipeline(store.db, pipelineId);
      // A budget that the operator has set meanwhile is theirs.
      if (budgetChange && pipeline?.settings.maxWalBytes === budgetChange.to) {
        await updatePipeline(store, pipelineId, { settings: { maxWalBytes: budgetChange.from } });
      }
      if (!(await hasUsableSlot(scene))) await recreateSlot(store, pipelineId);
      else if (budgetChange?.wasRunning) await startPipeline(store, pipelineId);
    },
    async isOver(scene) {
      const { budgetChange } = await readSampleRow(scene.store);
      const pipeline = await findPipeline(scene.store.db, scene.pipelineId);
      const isAsLeft = pipeline?.wanted === 'stopped' && pipeline.settings.maxWalBytes === budgetChange?.to;
      return !isAsLeft && hasUsableSlot(scene);
    },
  },

  switchover: {
    async cause(scene) {
      // It could be asked for only while there was a replica, so a kill came after that one had taken over.
      if (scene.servers.shop.awaitsReplica) return true;
      if (obstacleTo('switchover', await readFacts(scene))) return false;
      await scene.servers.switchOver();
      return true;
    },
    isOver: async (scene) => (await readFacts(scene)).replica === 'streaming',
  },
};
