import { Database } from 'lucide-react';
import type { ReactNode } from 'react';
import { cn } from '@/components/ui/class-names';
import { IconTile } from '@/components/ui/icon-tile';
import { Link } from '@/components/ui/link';
import { formatBytes, formatCountOf } from '@/lib/model/format';
import type { ReplicationServer, SourceReplication } from '@/lib/model/monitoring/api';
import { sourceReplicationPath } from '@/lib/model/monitoring/replication-paths';
import { NODE, NodeText } from './branch';

function describe({ server, reachable, subscriptions }: SourceReplication): string {
  if (!server) return reachable === null ? 'Connecting…' : 'Source';
  const inflow = subscriptions.length > 0 && formatCountOf(subscriptions.length, 'subscription');
  return [server.upstream ? 'Standby' : 'Primary', `Postgres ${parseInt(server.version)}`, inflow]
    .filter(Boolean)
    .join(' · ');
}

function Capacity({ server }: { server: ReplicationServer }): ReactNode {
  const { slotsInUse, maxSlots, sendersInUse, maxSenders, retainedBytes } = server;
  const figures = [
    { label: 'WAL retained', value: retainedBytes === null ? 'Unknown' : formatBytes(retainedBytes), isFull: false },
    { label: 'Slots', value: `${slotsInUse} of ${maxSlots}`, isFull: slotsInUse >= maxSlots },
    { label: 'Senders', value: `${sendersInUse} of ${maxSenders}`, isFull: sendersInUse >= maxSenders },
  ];
  return (
    <span className="grid grid-cols-[1.3fr_1fr_1fr] gap-2 border-t px-3 py-2 whitespace-nowrap">
      {figures.map(({ label, value, isFull }) => (
        <span key={label} className={cn(isFull && 'text-warning')}>
          <span className="text-faint block text-xs">{label} </span>
          {value}{' '}
        </span>
      ))}
    </span>
  );
}

export function SourceNode({ source }: { source: SourceReplication }): ReactNode {
  return (
    <Link href={sourceReplicationPath(source.sourceId)} className={cn(NODE, 'block shrink-0 p-0 @2xl:w-68')}>
      <span className="flex items-center gap-2.5 px-3 py-2">
        <IconTile size="sm">
          <Database />
        </IconTile>
        <NodeText name={source.sourceName} detail={describe(source)} />
      </span>
      {source.server && <Capacity server={source.server} />}
      {source.reachable === false && <span className="text-warning block border-t px-3 py-2">Cannot be reached</span>}
    </Link>
  );
}
