import { randomBytes } from 'node:crypto';
import { tableSyncSlotName } from '@/lib/model/pipelines/slot-names';

export interface SlotLease {
  slot: string;
  release: () => void;
}

/**
 * The table-sync slots that are being made or read. Bookkeeping drops every slot that is neither leased nor named by a
 * table's record, so a slot has to be leased from before it exists until a record names it or it is no longer needed.
 */
export class SlotLeases {
  private readonly leased = new Set<string>();

  constructor(private readonly pipelineId: string) {}

  has(slot: string): boolean {
    return this.leased.has(slot);
  }

  /** Without a slot, it leases a name that has never been used. Only one lease of a slot may be out at a time. */
  take(slot = tableSyncSlotName(this.pipelineId, randomBytes(6).toString('hex'))): SlotLease {
    this.leased.add(slot);
    return { slot, release: () => this.leased.delete(slot) };
  }
}
