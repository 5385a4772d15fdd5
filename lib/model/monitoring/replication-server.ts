import { formatLsn } from '../lsn';
import type { ReplicationServer, Upstream } from './api';
import { allSlots, bytesBehind, type SourceReading } from './slot-metrics';

export function positionAsLsn(position: number): string {
  return formatLsn(BigInt(position));
}

function describeUpstream({ recovery, position }: SourceReading): Upstream | null {
  if (!recovery) return null;
  const { connected, address, replayPaused, receivedPosition, lastReplayedCommitAt } = recovery;
  return {
    connected,
    address,
    replayPaused,
    replayLagBytes: bytesBehind(receivedPosition, position),
    lastReplayedCommitAt: lastReplayedCommitAt && new Date(lastReplayedCommitAt).toISOString(),
  };
}

export function describeServer(reading: SourceReading): ReplicationServer {
  const { position, settings } = reading;
  const slots = allSlots(reading);
  const limit = (setting: string): number => Number(settings.find(({ name }) => name === setting)?.value);
  const [furthest] = slots
    .flatMap(({ name, walStatus, restartPosition: from }) =>
      from === null || walStatus === 'lost' ? [] : { name, from },
    )
    .sort((a, b) => a.from - b.from);
  return {
    version: reading.serverVersion,
    currentLsn: position === null ? null : positionAsLsn(position),
    upstream: describeUpstream(reading),
    slotsInUse: slots.length,
    maxSlots: limit('max_replication_slots'),
    sendersInUse: reading.senders.length,
    maxSenders: limit('max_wal_senders'),
    retainedBytes: furthest ? bytesBehind(position, furthest.from) : 0,
    retainedBy: furthest?.name ?? null,
    settings,
  };
}
