import { Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import { LagTrend } from '@/components/monitoring/charts/sparkline';
import { Section } from '@/components/shell/page-layout';
import { ReadingValue } from '@/components/status/reading-value';
import { StateBadge } from '@/components/status/state-badge';
import { RelativeTime } from '@/components/status/time';
import { Card } from '@/components/ui/card';
import { cn } from '@/components/ui/class-names';
import type { Replica, SourceReplication } from '@/lib/model/monitoring/api';
import { replicaLabel } from '@/lib/model/monitoring/replication-labels';
import { replicaPath } from '@/lib/model/monitoring/replication-paths';
import { DismissReplica } from './dismiss-replica';
import { entriesOf, type Entry } from './entries';
import { FigureTable, RowName, type Column } from './figure-table';
import { QuietCard } from './quiet-card';
import { LAG_STEPS, readLagBytes, readLagTime, type LagStep } from './replica-readings';
import { SyncModeValue } from './sync-mode';
import { Term } from './terms';

function Lag({ replica, step }: { replica: Replica; step: LagStep }): ReactNode {
  const isLagging = replica.connected && replica.findings.some(({ severity }) => severity !== 'info');
  const figures = (
    <>
      <ReadingValue reading={readLagBytes(replica, step)} />
      <p className="text-faint text-xs">{readLagTime(replica, step)}</p>
    </>
  );
  return step === 'replay' ? (
    <LagTrend values={replica.lagSparkline}>
      <div className={cn(isLagging && 'text-warning font-medium')}>{figures}</div>
    </LagTrend>
  ) : (
    figures
  );
}

const COLUMNS: Column<Entry<Replica>>[] = [
  {
    label: 'Name',
    render: ({ item, source, sourceName }) => (
      <RowName href={replicaPath(source.sourceId, item.id)} name={item.name} facts={[sourceName, item.address]} />
    ),
  },
  {
    label: 'State',
    width: 'w-36',
    render: ({ item }) => (
      <>
        <StateBadge state={replicaLabel(item)} />
        {!item.connected && (
          <p className="text-faint mt-0.5 text-xs">
            Last seen <RelativeTime at={item.lastSeenAt} />
          </p>
        )}
      </>
    ),
  },
  { label: 'Sync mode', width: 'w-34', render: ({ item }) => <SyncModeValue replica={item} /> },
  ...LAG_STEPS.map(({ step, label, meaning }) => ({
    label,
    meaning,
    width: step === 'replay' ? 'w-[19%]' : 'w-34',
    render: ({ item }: Entry<Replica>) => <Lag replica={item} step={step} />,
  })),
];

export function ReplicasSection({ sources }: { sources: SourceReplication[] }): ReactNode {
  const entries = entriesOf(sources, ({ replicas }) => replicas);
  return (
    <Section
      title="Read replicas"
      description={
        <>
          Physical standbys, which replay all of a source’s <Term name="WAL" />.
        </>
      }
    >
      {entries.length === 0 ? (
        <QuietCard icon={<Copy />} title="No read replicas" sources={sources}>
          A standby appears here as soon as it streams from a source.
        </QuietCard>
      ) : (
        <Card className="@container">
          <FigureTable
            label="Read replicas"
            columns={COLUMNS}
            items={entries}
            keyOf={({ item, source }) => `${source.sourceId} ${item.id}`}
            action={({ item, source }) => <DismissReplica sourceId={source.sourceId} replica={item} place="list" />}
          />
        </Card>
      )}
    </Section>
  );
}
