// A finding also goes away when nobody is looking any more: a stopped pipeline does not fail, and a paused table is
// not tried. Its alert has to end then too, or a pager would stay open for ever, but not as a recovery.
import type { FindingIdentity } from '../monitoring/finding-identity';
import type { Ending } from './api';

const KNOWN_WITHOUT_PROCESS = [
  'slot_idle',
  'slot_left_behind',
  'source_is_standby',
  'slot_lost',
  'slot_at_risk',
  'wal_piling_up',
  'vacuum_held_back',
  'children_unpublished',
  'source_frozen',
  'old_database_written',
  'cutover_step_failing',
];

/** Whether only a pipeline at work can show that the finding is over. */
export function needsWorkingPipeline({ code, pipelineId }: FindingIdentity): boolean {
  return pipelineId !== null && !KNOWN_WITHOUT_PROCESS.includes(code);
}

const UNPROVEN = 'so this is no longer checked. Nothing shows that its cause was fixed.';

export const ENDING_TEXTS: Record<Ending, string> = {
  recovered: 'This is over.',
  stopped: `The pipeline was stopped, ${UNPROVEN}`,
  deleted: `The pipeline or its source was deleted, ${UNPROVEN}`,
  dismissed: `The replica was dismissed or promoted, ${UNPROVEN}`,
  dropped: 'The slot was dropped, so it retains no more WAL. Its consumer cannot continue from it.',
  paused: `A table that it concerns was paused, ${UNPROVEN}`,
  unpublished: `A table that it concerns has left the publication, ${UNPROVEN}`,
  threshold: 'Its threshold was changed, and the new one is not reached. Nothing shows that its cause was fixed.',
  downgraded: 'It has not gone away, but is now only a note on the dashboard.',
  uncertain: 'The subscription has recovered, or was disabled or dropped.',
  emptied:
    'A table that it concerns was emptied by a restart or a repair, as it is left out of initial sync. It holds new changes only.',
};

/** What has become of the things that an alert is about. */
export interface Aftermath {
  isDeleted: boolean;
  isDismissed: boolean;
  isSlotDropped: boolean;
  isStopped: boolean;
  isThresholdChanged: boolean;
  /** Its finding still stands, with the severity `info`. */
  isNote: boolean;
  /** Each table that the alert concerned, or undefined for one that the pipeline no longer has. */
  tables: ({ isPaused: boolean; startedEmpty: boolean | null } | undefined)[];
}

export function endingOf(identity: FindingIdentity, aftermath: Aftermath): Ending {
  const { code } = identity;
  const { isDeleted, isDismissed, isSlotDropped, isStopped, isThresholdChanged, isNote, tables } = aftermath;
  if (isDeleted) return 'deleted';
  if (isDismissed) return 'dismissed';
  if (isSlotDropped) return 'dropped';
  // Tailrace keeps no record of subscriptions, so it cannot tell afterwards what became of one.
  if (code.startsWith('subscription_')) return 'uncertain';
  if (isStopped && needsWorkingPipeline(identity)) return 'stopped';
  if (tables.includes(undefined)) return 'unpublished';
  if (code !== 'data_differs' && tables.some((table) => table?.isPaused)) return 'paused';
  if (code === 'data_differs' && tables.some((table) => table?.startedEmpty)) return 'emptied';
  if (isThresholdChanged) return 'threshold';
  return isNote ? 'downgraded' : 'recovered';
}
