import { Cable } from 'lucide-react';
import type { ReactNode } from 'react';
import { Section } from '@/components/shell/page-layout';
import { Card } from '@/components/ui/card';
import type { ForeignSlot, SourceReplication } from '@/lib/model/monitoring/api';
import { etlSlotNames } from '@/lib/model/monitoring/consumers';
import { AttachConsumer } from './attach-consumer';
import { entriesOf } from './entries';
import { EtlPipelineCard } from './etl-pipeline-card';
import { QuietCard } from './quiet-card';
import { SlotsTable } from './slots-table';
import { Subscriptions } from './subscriptions';
import { Term } from './terms';

function ungroupedSlots({ slots, etlPipelines }: SourceReplication): ForeignSlot[] {
  const grouped = new Set(etlPipelines.flatMap(etlSlotNames));
  return slots.filter(({ name }) => !grouped.has(name));
}

export function ManualSection({ sources }: { sources: SourceReplication[] }): ReactNode {
  const slots = entriesOf(sources, ungroupedSlots);
  const etlPipelines = entriesOf(sources, (source) => source.etlPipelines);
  const subscriptions = entriesOf(sources, (source) => source.subscriptions);
  return (
    <Section
      title="Manual replication"
      description={
        <>
          Other consumers, each reading a <Term name="publication" /> or all WAL through its own <Term name="slot" />.
        </>
      }
      actions={<AttachConsumer />}
    >
      {slots.length + etlPipelines.length + subscriptions.length === 0 && (
        <QuietCard icon={<Cable />} title="No other slots or subscriptions" sources={sources}>
          Debezium, Fivetran, Airbyte and the like appear here, with the same metrics and history as a pipeline.
        </QuietCard>
      )}
      {slots.length > 0 && (
        <Card className="@container">
          <SlotsTable label="Slots" entries={slots} />
        </Card>
      )}
      {etlPipelines.map((entry) => (
        <EtlPipelineCard key={`${entry.source.sourceId} ${entry.item.id}`} {...entry} />
      ))}
      <Subscriptions entries={subscriptions} />
    </Section>
  );
}
