import type { ReactNode } from 'react';
import { ReadingValue } from '@/components/status/reading-value';
import { figure, UNKNOWN, type Reading } from '@/components/status/slot-readings';
import { RelativeTime } from '@/components/status/time';
import { Tile, Tiles } from '@/components/ui/tiles';
import { formatBytes, formatCount } from '@/lib/model/format';
import type { ReplicationServer, Upstream } from '@/lib/model/monitoring/api';
import { TERMS } from './terms';

const COLUMNS = '@2xl:grid-cols-4';

function Usage({ used, limit }: { used: number; limit: number }): ReactNode {
  return (
    <span className={used >= limit ? 'text-warning' : undefined}>
      {formatCount(used)} <span className="text-faint text-sm font-normal">of {formatCount(limit)}</span>
    </span>
  );
}

function free(used: number, limit: number): string {
  return used >= limit ? 'None free' : `${formatCount(limit - used)} free`;
}

function readHealth(isWell: boolean | null, well: string, unwell: string): Reading {
  if (isWell === null) return UNKNOWN;
  return isWell ? { kind: 'state', text: well, tone: 'ok' } : { kind: 'state', text: unwell, tone: 'warning' };
}

export function ServerTiles({ server }: { server: ReplicationServer }): ReactNode {
  const { slotsInUse, maxSlots, sendersInUse, maxSenders, retainedBy, currentLsn } = server;
  return (
    <Tiles label="Server" className={COLUMNS}>
      <Tile
        label="Total WAL retained"
        meaning="WAL that the server keeps on disk for slots, Tailrace’s own included. Slots share it, so the one furthest behind decides."
        note={retainedBy ? `Most by ${retainedBy}` : 'No slot retains any'}
      >
        <ReadingValue reading={figure(server.retainedBytes, formatBytes)} />
      </Tile>
      <Tile
        label="Slots in use"
        meaning={`${TERMS.slot} The limit is max_replication_slots.`}
        note={free(slotsInUse, maxSlots)}
      >
        <Usage used={slotsInUse} limit={maxSlots} />
      </Tile>
      <Tile
        label="WAL senders in use"
        meaning="Each connected standby or consumer takes one. The limit is max_wal_senders."
        note={free(sendersInUse, maxSenders)}
      >
        <Usage used={sendersInUse} limit={maxSenders} />
      </Tile>
      <Tile
        label="Current LSN"
        meaning={TERMS.LSN}
        note={
          currentLsn === null ? 'The server does not say' : `${server.upstream ? 'Replayed' : 'Written'} up to here`
        }
      >
        {currentLsn === null ? (
          <ReadingValue reading={UNKNOWN} />
        ) : (
          <span className="font-mono text-base">{currentLsn}</span>
        )}
      </Tile>
    </Tiles>
  );
}

/** A source that is itself a standby, as seen from there. */
export function UpstreamTiles({ upstream }: { upstream: Upstream }): ReactNode {
  const { connected, address, replayPaused, replayLagBytes, lastReplayedCommitAt } = upstream;
  return (
    <Tiles label="Upstream" className={COLUMNS}>
      <Tile
        label="Upstream"
        meaning="The server that this standby streams WAL from."
        note={connected && (address ?? 'Address needs pg_monitor')}
      >
        <ReadingValue reading={readHealth(connected, 'Connected', 'Not connected')} />
      </Tile>
      <Tile
        label="Replay"
        meaning="Replay is paused by pg_wal_replay_pause() or a recovery target, and goes on after pg_wal_replay_resume()."
      >
        <ReadingValue reading={readHealth(replayPaused === null ? null : !replayPaused, 'Running', 'Paused')} />
      </Tile>
      <Tile
        label="Waiting to replay"
        meaning="WAL that has arrived and is not yet applied. Only the upstream server knows what has not arrived: add it as a source to see that."
      >
        <ReadingValue reading={figure(replayLagBytes, formatBytes)} />
      </Tile>
      <Tile
        label="Last replayed commit"
        meaning="When that transaction committed upstream. On an idle server it grows old with no lag at all. It is unknown until one has been replayed."
      >
        {lastReplayedCommitAt ? <RelativeTime at={lastReplayedCommitAt} /> : <ReadingValue reading={UNKNOWN} />}
      </Tile>
    </Tiles>
  );
}
