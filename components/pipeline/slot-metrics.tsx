import type { ReactNode } from 'react';
import { ReadingValue } from '@/components/status/reading-value';
import { FURTHER_SLOT_METRICS, SLOT_METRICS, type SlotContext } from '@/components/status/slot-readings';
import { Card } from '@/components/ui/card';
import { Explained } from '@/components/ui/tooltip';
import type { Slot } from '@/lib/model/api/pipeline';

const METRICS = [...SLOT_METRICS, ...FURTHER_SLOT_METRICS];

export function SlotMetrics({ slot, ...context }: SlotContext & { slot: Slot }): ReactNode {
  return (
    <section aria-label="Replication slot" className="@container">
      <Card>
        <div className="bg-line grid grid-cols-2 gap-px @3xl:grid-cols-4 @min-[60rem]:grid-cols-[1fr_1.3fr_1fr_1.15fr_1fr_1fr_1fr]">
          {METRICS.map(({ label, meaning, read }) => (
            <div
              key={label}
              role="group"
              aria-label={label}
              className="bg-surface min-w-0 py-3 pl-4 whitespace-nowrap @max-[60rem]:first:col-span-2"
            >
              <p className="text-faint text-xs">
                <Explained explanation={meaning}>{label}</Explained>
              </p>
              <p className="mt-1.5 flex h-6 items-center text-lg font-medium tracking-tight">
                <ReadingValue reading={read(slot, context)} />
              </p>
            </div>
          ))}
        </div>
      </Card>
    </section>
  );
}
