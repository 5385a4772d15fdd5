import type { ReactNode } from 'react';
import { RelativeTime } from '@/components/status/time';
import { Tag } from '@/components/ui/badge';
import { Card } from '@/components/ui/card';
import { Link } from '@/components/ui/link';
import type { EtlPipeline } from '@/lib/model/monitoring/api';
import { etlSlotNames } from '@/lib/model/monitoring/consumers';
import { sourceReplicationPath } from '@/lib/model/monitoring/replication-paths';
import { ConsumerTables, TableStates } from './consumer-tables';
import type { Entry } from './entries';
import { SlotsTable } from './slots-table';

function etlAnchor({ id }: EtlPipeline): string {
  return `etl-${id.replace(/\W/g, '-')}`;
}

function States({ item, source }: Entry<EtlPipeline>): ReactNode {
  if (Object.keys(item.tableCounts).length > 0) return <TableStates counts={item.tableCounts} />;
  const lacksGrant = source.missingGrants.some(({ code }) => code === 'etl_state');
  return (
    <span className="text-faint">
      {lacksGrant ? 'Table states need SELECT on etl.replication_state' : 'Table states unknown'}
    </span>
  );
}

export function EtlPipelineCard(entry: Entry<EtlPipeline>): ReactNode {
  const { item: pipeline, source, sourceName } = entry;
  const title = `supabase/etl pipeline ${pipeline.id}`;
  const slots = etlSlotNames(pipeline).flatMap((name) => source.slots.filter((slot) => slot.name === name));
  return (
    <Card role="group" aria-label={title} id={etlAnchor(pipeline)} className="@container scroll-mt-16">
      <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1 border-b px-4 py-2.5 wrap-anywhere">
        <h3 className="font-medium">{title}</h3>
        <Tag>Read-only</Tag>
        {sourceName && <span className="text-faint">{sourceName}</span>}
        <p className="text-muted @xl:ml-auto">
          <States {...entry} />
          {pipeline.lastSeenAt && (
            <span className="text-faint">
              {' · '}Last seen <RelativeTime at={pipeline.lastSeenAt} />
            </span>
          )}
        </p>
        {!pipeline.tables && !pipeline.lastSeenAt && Object.keys(pipeline.tableCounts).length > 0 && (
          <Link className="link" href={`${sourceReplicationPath(source.sourceId)}#${etlAnchor(pipeline)}`}>
            View tables
          </Link>
        )}
      </div>
      {slots.length > 0 ? (
        <SlotsTable label={`Slots of ${title}`} entries={slots.map((item) => ({ item, source, sourceName: null }))} />
      ) : (
        <p className="text-faint px-4 py-2.5">
          {pipeline.lastSeenAt
            ? 'It had no slot on the source.'
            : 'It has no slot on the source, so it is not replicating.'}
        </p>
      )}
      <ConsumerTables label={`Tables of ${title}`} tables={pipeline.tables ?? []} />
    </Card>
  );
}
