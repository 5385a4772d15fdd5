// Every code that an alert or an event can have, in a few words, for choosing what to silence.

/**
 * These tell that the source is filling its disk, bloating, refusing writes or running out of slots, or that a slot is
 * being lost. Whoever silences a pipeline for planned work does not expect that, and the work often causes it, so a
 * silence covers one of these only by naming it.
 */
export const DANGER_CODES = {
  slot_at_risk: 'A slot is at risk',
  wal_piling_up: 'WAL is piling up',
  slot_lost: 'A slot is lost',
  slot_dropped: 'A slot was dropped for its WAL budget',
  slot_idle: 'An idle slot will be removed',
  slot_left_behind: 'A slot is left behind on a standby',
  slots_running_out: 'Slots are running out',
  senders_running_out: 'WAL senders are running out',
  vacuum_held_back: 'Vacuum is held back',
  held_by_transaction: 'An open transaction holds a slot',
  snapshot_held: 'A long snapshot is held',
  publication_blocks_writes: 'A publication blocks writes',
  commits_waiting: 'Commits are waiting for a standby',
  several_primaries: 'Several hosts take writes',
  source_frozen: 'A failed cutover left the source read-only',
  old_database_written: 'The old database was written to after a cutover',
};

export const ORDINARY_CODES = {
  pipeline_failed: 'A pipeline is failing',
  table_failed: 'Tables have failed',
  lag_growing: 'Lag is growing',
  stalled: 'A consumer has stalled',
  data_differs: 'Data differs',
  copy_starting_over: 'A copy keeps starting over',
  copy_needed: 'A table needs a repair or a new copy',
  slot_recreated: 'A slot was recreated',
  children_unpublished: 'Child tables are not replicated',
  columns_held: 'New columns are held back',
  cascade_stale: 'A DuckDB file lacks staged changes',
  intake_paused: 'A DuckDB pipeline has stopped reading',
  cutover_step_failing: 'A step after a cutover is failing',
  source_unreachable: 'A source cannot be read',
  source_is_standby: 'A source is a standby',
  waiting_for_standby: 'Changes are held back for a standby',
  replica_lagging: 'A replica is behind or gone',
  subscription_down: 'A subscription is down',
  subscription_copy_failing: 'A subscription’s copy keeps failing',
};

export const ALERT_CODES: Record<string, string> = { ...ORDINARY_CODES, ...DANGER_CODES };

/** Their alert is the source's, however many pipelines show the finding, so no silence of a pipeline can cover it. */
export const SOURCE_CODES = [
  'source_unreachable',
  'publication_blocks_writes',
  'several_primaries',
  'slots_running_out',
  'senders_running_out',
  'held_by_transaction',
  'commits_waiting',
  'replica_lagging',
  'subscription_down',
  'subscription_copy_failing',
];

export function isDangerToSource(code: string): boolean {
  return Object.hasOwn(DANGER_CODES, code);
}
