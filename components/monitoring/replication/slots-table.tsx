import { useState, type ReactNode } from 'react';
import { LagTrend } from '@/components/monitoring/charts/sparkline';
import { ReadingValue } from '@/components/status/reading-value';
import { readLag, SLOT_METRICS } from '@/components/status/slot-readings';
import { Pagination } from '@/components/ui/pagination';
import type { ForeignSlot } from '@/lib/model/monitoring/api';
import { slotPath } from '@/lib/model/monitoring/replication-paths';
import { DropSlot } from './drop-slot';
import { slotContext, slotFacts, type Entry } from './entries';
import { FigureTable, RowName, type Column } from './figure-table';

const PAGE_SIZE = 25;
const WIDTHS = ['w-[17%]', 'w-41', 'w-34', 'w-32', 'w-27'];

const COLUMNS: Column<Entry<ForeignSlot>>[] = [
  {
    label: 'Slot',
    render: ({ item, source, sourceName }) => (
      <RowName
        mono
        href={slotPath(source.sourceId, item.name)}
        name={item.name}
        facts={[sourceName, ...slotFacts(item, source)]}
      />
    ),
  },
  ...SLOT_METRICS.map(({ label, meaning, read }, index) => ({
    label,
    meaning,
    width: WIDTHS[index],
    render({ item, source }: Entry<ForeignSlot>) {
      const value = <ReadingValue reading={read(item, slotContext(item, source))} />;
      return read === readLag ? (
        <LagTrend values={item.lagSparkline}>{value}</LagTrend>
      ) : (
        <div className="flex">{value}</div>
      );
    },
  })),
];

/** Goes inside a Card that is a container. */
export function SlotsTable({ label, entries }: { label: string; entries: Entry<ForeignSlot>[] }): ReactNode {
  const [wantedPage, setPage] = useState(1);
  const page = Math.min(wantedPage, Math.ceil(entries.length / PAGE_SIZE));
  return (
    <>
      <FigureTable
        label={label}
        columns={COLUMNS}
        items={entries.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)}
        keyOf={({ item, source }) => `${source.sourceId} ${item.name}`}
        action={({ item, source }) => <DropSlot sourceId={source.sourceId} slot={item} place="list" />}
      />
      <Pagination page={page} pageSize={PAGE_SIZE} total={entries.length} onPageChange={setPage} />
    </>
  );
}
