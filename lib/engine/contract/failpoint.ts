import { channel } from 'node:diagnostics_channel';

/** Those that the engine passes, whatever the destination. */
export const FAILPOINTS = [
  'main-slot-created',
  'sync-slot-created',
  'table-loaded',
  'copy-committed',
  'staging-created',
  'pieces-written',
  'pieces-committed',
  'staging-sealed',
  'range-written',
  'range-committed',
  'load-replayed',
  'staging-published',
  'batch-part-written',
  'batch-written',
  'batch-committed',
  'main-held',
  'hand-over-stored',
  'slot-copied',
  'detach-stored',
  'partitions-replaced',
] as const;

type CascadeFailpoint = 'cascade-written' | 'cascade-committed';

export const FAILPOINT_CHANNEL = 'tailrace:failpoint';
const failpoints = channel(FAILPOINT_CHANNEL);

/** Marks a moment between two durable steps. Tests listen, and kill the process there. */
export function failpoint(name: (typeof FAILPOINTS)[number] | CascadeFailpoint): void {
  failpoints.publish(name);
}
