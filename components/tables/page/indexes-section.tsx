import type { ReactNode } from 'react';
import { Section } from '@/components/shell/page-layout';
import { Badge, Tag } from '@/components/ui/badge';
import { Card } from '@/components/ui/card';
import { Code } from '@/components/ui/code';
import { Cell, HeadCell, Row, Table, TableHead } from '@/components/ui/table';
import type { Tone } from '@/components/ui/tone';
import type { TableIndex } from '@/lib/model/tables/table-index';

const STATES: Record<TableIndex['state'], { label: string; tone: Tone; explanation?: string }> = {
  waiting: { label: 'Queued', tone: 'neutral', explanation: 'Indexes are built one at a time.' },
  building: {
    label: 'Building',
    tone: 'info',
    explanation: 'It ends only after any older transaction at the destination.',
  },
  built: { label: 'Built', tone: 'ok' },
  covered: { label: 'Already there', tone: 'ok' },
  left_out: { label: 'Left out', tone: 'warning' },
};

function IndexRow({ index, isRunning }: { index: TableIndex; isRunning: boolean }): ReactNode {
  const { name, method, columns, destinationName, reason } = index;
  // A build begins again when the pipeline does.
  const state = index.state === 'building' && !isRunning ? 'waiting' : index.state;
  const { label, tone, explanation } = STATES[state];
  return (
    <Row>
      <Cell className="py-2 align-top text-xs leading-5">
        <div className="grid gap-x-4 font-mono wrap-anywhere md:grid-cols-2">
          <span>
            {name} {method !== 'btree' && <Tag className="font-sans">{method}</Tag>}
          </span>
          <span className="text-faint">{columns.join(', ')}</span>
        </div>
      </Cell>
      <Cell className="border-l py-2 align-top text-xs leading-5">
        <div className="flex flex-col items-start gap-x-3 gap-y-1 md:flex-row">
          <Badge tone={tone} pulse={state === 'building'}>
            {label}
          </Badge>
          <span className="text-faint min-w-0 wrap-anywhere">
            {destinationName ? <Code className="text-faint">{destinationName}</Code> : (reason ?? explanation)}
          </span>
        </div>
      </Cell>
    </Row>
  );
}

export function IndexesSection({ indexes, isRunning }: { indexes: TableIndex[]; isRunning: boolean }): ReactNode {
  if (indexes.length === 0) {
    return (
      <Section title="Indexes" description="The source has no index on this table.">
        {null}
      </Section>
    );
  }
  const description = `The source’s indexes, and what ${isRunning ? 'has become of each' : 'had become of each when the pipeline last ran'}.`;
  return (
    <Section title="Indexes" description={description}>
      <Card>
        <Table label="Indexes" className="table-fixed">
          <TableHead>
            <HeadCell>Source</HeadCell>
            <HeadCell className="border-l">Destination</HeadCell>
          </TableHead>
          <tbody>
            {indexes.map((index) => (
              <IndexRow key={index.name} {...{ index, isRunning }} />
            ))}
          </tbody>
        </Table>
      </Card>
    </Section>
  );
}
