import { formatLag, NEEDS_MONITOR, type Reading } from '@/components/status/slot-readings';
import { formatBytes } from '@/lib/model/format';
import type { Replica } from '@/lib/model/monitoring/api';

export const LAG_STEPS = [
  {
    step: 'write',
    label: 'Write lag',
    meaning: 'WAL that the standby has not yet received and written. It grows with a slow network.',
  },
  {
    step: 'flush',
    label: 'Flush lag',
    meaning: 'WAL that is not yet safe on the standby’s disk, and that a failover now could lose.',
  },
  {
    step: 'replay',
    label: 'Replay lag',
    meaning: 'WAL that the standby has not yet applied. Queries there do not see these changes.',
  },
] as const;

export type LagStep = (typeof LAG_STEPS)[number]['step'];

/** Why a figure of this replica is missing. */
export function readAbsence({ connected, state }: Replica): Reading {
  if (connected === false) return { kind: 'absent', text: '–' };
  if (connected && state === 'unknown') return NEEDS_MONITOR;
  return { kind: 'absent', text: connected ? 'Not reported' : 'Unknown' };
}

export function readLagBytes(replica: Replica, step: LagStep): Reading {
  const bytes = replica[`${step}LagBytes`];
  if (bytes === 0 && step === 'replay') return { kind: 'state', text: 'Caught up', tone: 'ok' };
  return bytes === null ? readAbsence(replica) : { kind: 'figure', text: formatBytes(bytes) };
}

export function readLagTime(replica: Replica, step: LagStep): string | null {
  const ms = replica[`${step}LagMs`];
  return ms === null ? null : formatLag(ms, replica.lowerBoundLags.includes(step));
}
