import type { ReactNode } from 'react';
import { ReadingValue } from '@/components/status/reading-value';
import { FURTHER_SLOT_METRICS, SLOT_METRICS, type SlotContext } from '@/components/status/slot-readings';
import { Tile, Tiles } from '@/components/ui/tiles';
import type { Slot } from '@/lib/model/pipelines/api';

const METRICS = [...SLOT_METRICS, ...FURTHER_SLOT_METRICS];

export function SlotMetrics({ slot, ...context }: SlotContext & { slot: Slot }): ReactNode {
  return (
    <Tiles
      label="Replication slot"
      className="@2xl:grid-cols-4 @max-[60rem]:*:first:col-span-2 @min-[60rem]:grid-cols-[1fr_1.3fr_1fr_1.15fr_1fr_1fr_1fr]"
    >
      {METRICS.map(({ label, meaning, read }) => (
        <Tile key={label} label={label} meaning={meaning}>
          <ReadingValue reading={read(slot, context)} />
        </Tile>
      ))}
    </Tiles>
  );
}
