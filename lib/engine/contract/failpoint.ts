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

/** In the order in which a cutover passes them. */
export const CUTOVER_FAILPOINTS = [
  'cutover-prepared',
  'cutover-freezing',
  'cutover-frozen',
  'cutover-drained',
  'cutover-handed-over',
  'cutover-confirmed',
  'cutover-done',
] as const;

type MoveFailpoint = 'schema-carried' | 'index-built' | (typeof CUTOVER_FAILPOINTS)[number];
type CascadeFailpoint = 'cascade-written' | 'cascade-committed';

export const FAILPOINT_CHANNEL = 'tailrace:failpoint';
const failpoints = channel(FAILPOINT_CHANNEL);

/** Marks a moment between two durable steps. Tests listen, and kill the process there. */
export function failpoint(name: (typeof FAILPOINTS)[number] | MoveFailpoint | CascadeFailpoint): void {
  failpoints.publish(name);
}
