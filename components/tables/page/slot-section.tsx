import type { ReactNode } from 'react';
import { SlotMetrics } from '@/components/pipelines/detail/slot-metrics';
import { Section } from '@/components/shell/page-layout';
import { expectsConnection } from '@/components/status/slot-readings';
import { Code } from '@/components/ui/code';
import type { PipelineState } from '@/lib/model/states';
import type { SlotUse } from '@/lib/model/tables/api';
import { listNames } from '@/lib/model/tables/table-list';
import { tableLabel } from '@/lib/model/tables/table-name';
import { SentenceWithTables } from '../table-link';

export function SlotSection({ use, pipelineState }: { use: SlotUse | null; pipelineState: PipelineState }): ReactNode {
  if (pipelineState === 'finished') return null;
  if (!use) {
    return (
      <Section
        title="Slot"
        description="No slot keeps this table’s changes now. It gets one when its copy or repair begins."
      >
        {null}
      </Section>
    );
  }
  const { kind, slot, others, otherCount } = use;
  const sharing =
    otherCount === 0
      ? 'No other table uses it.'
      : `It is shared with ${listNames(others.map(tableLabel), otherCount)}, so these figures are not this table’s alone.`;
  return (
    <Section
      title={kind === 'main' ? 'Main slot' : 'Table-sync slot'}
      description={
        <p className="wrap-anywhere">
          <Code className="text-muted">{slot.name}</Code>{' '}
          {kind === 'main' ? 'feeds this table.' : 'keeps this table’s changes until it is Live.'}{' '}
          <SentenceWithTables text={sharing} tables={others} />
        </p>
      }
    >
      <SlotMetrics slot={slot} expectConnected={kind === 'main' && expectsConnection(pipelineState)} />
    </Section>
  );
}
