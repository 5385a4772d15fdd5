import { SAMPLE_LAG_SECONDS } from '@/lib/model/alerts/thresholds';
import type { Sample, SampleTrouble } from '@/lib/model/sample/api';

interface TroubleText {
  title: string;
  effect: string;
  watch: string;
  /** The label of the button that causes it. */
  cause: string;
  /** The label of the button that undoes it, unless it cannot be undone. */
  undo?: string;
  afterUndo: string;
}

const TROUBLES: Record<SampleTrouble, TroubleText> = {
  write_burst: {
    title: 'Write burst',
    effect: 'For up to three minutes, the shop outruns the destination.',
    watch: `Waiting to sync climbs. The sample warns from ${SAMPLE_LAG_SECONDS} seconds of lag, and names the cause.`,
    cause: 'Start burst',
    undo: 'End burst',
    afterUndo: 'The lag drains back to Caught up.',
  },
  rejected_table: {
    title: 'Rejected table',
    effect: 'A constraint at the destination refuses some new payments.',
    watch: 'The payments table goes to Error, with its cause. The others stay Live.',
    cause: 'Reject rows',
    undo: 'Accept rows',
    afterUndo: 'The table catches up at its next retry, with no new copy.',
  },
  destination_outage: {
    title: 'Destination outage',
    effect: 'The network to the destination is cut.',
    watch: 'The pipeline reads Failed and retries. Lag grows, and retention shrinks.',
    cause: 'Cut connection',
    undo: 'Restore connection',
    afterUndo: 'The pipeline reconnects at its next retry and catches up.',
  },
  lost_slot: {
    title: 'Lost slot',
    effect: 'The source removes WAL that the pipeline still needs.',
    watch: 'Slot status reads Lost, and the pipeline refuses to skip the gap.',
    cause: 'Lose slot',
    undo: 'Recreate slot',
    afterUndo: 'The slot is made anew, and a repair writes only the rows that changed meanwhile.',
  },
  wal_budget: {
    title: 'WAL budget',
    effect: 'The pipeline is stopped with a small budget, as the shop gets busy.',
    watch: 'A warning, and within two minutes the slot is dropped. Raise the budget in time, or recreate the slot.',
    cause: 'Run out budget',
    undo: 'Restore budget',
    afterUndo: 'The earlier budget returns, and a dropped slot is recreated.',
  },
  switchover: {
    title: 'Switchover',
    effect: 'The primary shuts down, and its replica is promoted.',
    watch: 'The slot is lost, since only Postgres 17 and later copy it to a replica. Recreate slot repairs that.',
    cause: 'Switch over',
    afterUndo: 'The former primary returns as the replica, so you can switch back.',
  },
};

export function describeTrouble(trouble: SampleTrouble, { synchronisesSlots }: Sample): TroubleText {
  if (trouble !== 'switchover' || !synchronisesSlots) return TROUBLES[trouble];
  const watch = 'The slot is synchronised to the replica, so the pipeline reconnects and goes on with no copy.';
  return { ...TROUBLES.switchover, watch };
}
