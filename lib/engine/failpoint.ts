import { channel } from 'node:diagnostics_channel';

export const FAILPOINTS = [
  'main-slot-created',
  'sync-slot-created',
  'table-loaded',
  'copy-committed',
  'batch-part-written',
  'batch-written',
  'batch-committed',
  'main-held',
  'hand-over-stored',
  'slot-copied',
  'detach-stored',
  'partitions-replaced',
] as const;

export const FAILPOINT_CHANNEL = 'tailrace:failpoint';
const failpoints = channel(FAILPOINT_CHANNEL);

/** Marks a moment between two durable steps. Tests listen, and kill the process there. */
export function failpoint(name: (typeof FAILPOINTS)[number]): void {
  failpoints.publish(name);
}
