import type { LogLevel, PipelineState, Severity, SlotStatus, TableState } from './states';
import type { LoadMethod } from './tables/load';

export interface StateLabel {
  label: string;
  tone: 'neutral' | 'info' | 'ok' | 'warning' | 'danger';
  explanation: string;
  /** The state is on its way to another. */
  passing?: true;
}

export const PIPELINE_STATE_LABELS: Record<PipelineState, StateLabel> = {
  stopped: {
    label: 'Stopped',
    tone: 'neutral',
    explanation: 'Nothing is replicated until someone starts the pipeline. Its slot keeps WAL on the source meanwhile.',
  },
  starting: {
    label: 'Starting',
    tone: 'info',
    passing: true,
    explanation: 'The process is coming up and connecting to the source and the destination.',
  },
  running: {
    label: 'Running',
    tone: 'ok',
    explanation: 'The process is up. The lag and the states of the tables say how far the data has come.',
  },
  stopping: {
    label: 'Stopping',
    tone: 'info',
    passing: true,
    explanation: 'The process is completing the writes it has begun, and will then stop.',
  },
  restarting: {
    label: 'Restarting',
    tone: 'info',
    passing: true,
    explanation: 'New settings are being applied, or a restart was asked for. The process starts again by itself.',
  },
  failed: {
    label: 'Failed',
    tone: 'danger',
    explanation: 'The pipeline could not start or carry on. While retries are scheduled, it can recover by itself.',
  },
  finished: {
    label: 'Finished',
    tone: 'neutral',
    explanation: 'The database has been moved. This pipeline will never write to the new one again.',
  },
  unknown: {
    label: 'Unknown',
    tone: 'warning',
    explanation: 'The pipeline should be running, but has not reported for 15 seconds or more.',
  },
};

export const TABLE_STATE_LABELS: Record<TableState, StateLabel> = {
  queued: {
    label: 'Queued',
    tone: 'neutral',
    explanation: 'Its copy or repair begins when a table sync worker is free.',
  },
  copying: {
    label: 'Copying',
    tone: 'info',
    passing: true,
    explanation: 'The rows that are already in the source are being copied.',
  },
  copied: {
    label: 'Copied',
    tone: 'info',
    passing: true,
    explanation: 'The copy or repair is complete. What changed while it ran has yet to be applied.',
  },
  live: {
    label: 'Live',
    tone: 'ok',
    explanation: 'Changes are applied as they arrive from the WAL. Just after a copy it may still be catching up.',
  },
  paused: {
    label: 'Paused',
    tone: 'warning',
    explanation: 'An operator paused this table. Its rows at the destination are not updated until it is resumed.',
  },
  error: {
    label: 'Error',
    tone: 'danger',
    explanation: 'This table could not be replicated. The other tables carry on.',
  },
  restarting: {
    label: 'Restarting',
    tone: 'info',
    passing: true,
    explanation: 'This table is about to be read again from its first row.',
  },
  not_available: {
    label: 'Not Available',
    tone: 'neutral',
    explanation: 'The pipeline is changing state. The table reports again once it has.',
  },
  unknown: { label: 'Unknown', tone: 'neutral', explanation: 'No state that Tailrace recognises has been reported.' },
};

/** The API and `cdc_ingests` call this state `copying` too. */
export const REPAIRING_LABEL: StateLabel = {
  label: 'Repairing',
  tone: 'info',
  passing: true,
  explanation: 'Its rows are being compared with the source, and only those that differ are written.',
};

/** For a table of a finished move, which the API leaves in its last state. */
export const MOVED_LABEL: StateLabel = {
  label: 'Moved',
  tone: 'neutral',
  explanation: 'The cutover is done, and this table is no longer replicated.',
};

export function tableStateLabel({
  state,
  copy,
}: {
  state: TableState;
  copy: { method: LoadMethod } | null;
}): StateLabel {
  return state === 'copying' && copy?.method === 'repair' ? REPAIRING_LABEL : TABLE_STATE_LABELS[state];
}

export const SLOT_STATUS_LABELS: Record<SlotStatus, StateLabel> = {
  reserved: {
    label: 'Reserved',
    tone: 'ok',
    explanation: 'The source holds all the WAL that the slot needs, within max_wal_size.',
  },
  extended: {
    label: 'Extended',
    tone: 'warning',
    explanation:
      'The source holds all the WAL that the slot needs, but more than max_wal_size. Watch whether lag grows.',
  },
  unreserved: {
    label: 'Unreserved',
    tone: 'danger',
    explanation:
      'The slot is past the retention limit. Unless it catches up, the next checkpoint can remove WAL it needs.',
  },
  lost: {
    label: 'Lost',
    tone: 'danger',
    explanation: 'Postgres has invalidated the slot, or it is gone, so replication cannot go on from it.',
  },
  unused: {
    label: 'Unused',
    tone: 'neutral',
    explanation: 'No standby has connected to this physical slot yet. It holds no WAL until one does.',
  },
  unknown: {
    label: 'Unknown',
    tone: 'neutral',
    explanation: 'The slot has not been created yet, or the source cannot be read.',
  },
};

export const SEVERITY_LABELS: Record<Severity, StateLabel> = {
  info: { label: 'Info', tone: 'info', explanation: 'Worth knowing. Nothing needs doing.' },
  warning: { label: 'Warning', tone: 'warning', explanation: 'Will do harm if it goes on.' },
  critical: { label: 'Critical', tone: 'danger', explanation: 'Data is not flowing, or the source is in danger.' },
};

export const LOG_LEVEL_LABELS: Record<LogLevel, StateLabel> = {
  info: { label: 'Info', tone: 'neutral', explanation: 'Ordinary progress.' },
  warning: { label: 'Warning', tone: 'warning', explanation: 'Replication went on, but this deserves a look.' },
  error: { label: 'Error', tone: 'danger', explanation: 'A step failed.' },
};
