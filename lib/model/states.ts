export const PIPELINE_STATES = [
  'stopped',
  'starting',
  'running',
  'stopping',
  'restarting',
  'failed',
  'finished',
  'unknown',
] as const;
export type PipelineState = (typeof PIPELINE_STATES)[number];

export const TABLE_STATES = [
  'queued',
  'copying',
  'copied',
  'live',
  'paused',
  'error',
  'restarting',
  'not_available',
  'unknown',
] as const;
export type TableState = (typeof TABLE_STATES)[number];

export const SLOT_STATUSES = ['reserved', 'extended', 'unreserved', 'lost', 'unused', 'unknown'] as const;
export type SlotStatus = (typeof SLOT_STATUSES)[number];

export type Severity = 'info' | 'warning' | 'critical';

export const LOG_LEVELS = ['info', 'warning', 'error'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];
