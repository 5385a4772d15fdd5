import type { SampleTrouble } from '@/lib/model/sample/api';

interface TroubleText {
  title: string;
  effect: string;
  watch: string;
  /** The labels of the button that causes it and of the one that undoes it. */
  cause: string;
  undo: string;
  afterUndo: string;
}

export const TROUBLES: Record<SampleTrouble, TroubleText> = {
  write_burst: {
    title: 'Write burst',
    effect: 'For up to three minutes, the shop outruns the destination.',
    watch: 'The WAL rate jumps, and Waiting to sync climbs.',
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
};
