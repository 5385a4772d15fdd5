import { useQuery } from '@tanstack/react-query';
import { Inbox } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Section } from '@/components/shell/page-layout';
import { RelativeTime } from '@/components/status/time';
import { Badge } from '@/components/ui/badge';
import { Button } from '@/components/ui/button';
import { Card, CardFooter } from '@/components/ui/card';
import { EmptyState } from '@/components/ui/empty-state';
import { Cell, HeadCell, Row, Table, TableHead } from '@/components/ui/table';
import { Explained } from '@/components/ui/tooltip';
import { deliveriesQuery } from '@/lib/client/alerts';
import type { Delivery } from '@/lib/model/alerts/api';
import { formatCountOf } from '@/lib/model/format';

const SHOWN_AT_FIRST = 6;
const CHANGES = { fired: 'Fired', worsened: 'Worsened', resolved: 'Resolved', event: 'Announced', test: 'Test' };

function DeliveryBadge({ delivery: { state, attempts, error } }: { delivery: Delivery }): ReactNode {
  if (state === 'delivered') return <Badge tone="ok">Delivered</Badge>;
  if (state === 'silenced') return <Badge tone="neutral">Silenced</Badge>;
  if (!error) return <Badge tone="neutral">Waiting</Badge>;
  return (
    <Explained
      underline={false}
      className="inline-flex rounded-full align-middle"
      explanation={`${error} ${formatCountOf(attempts, 'attempt')}.`}
    >
      {state === 'failed' ? <Badge tone="danger">Failed</Badge> : <Badge tone="warning">Retrying</Badge>}
    </Explained>
  );
}

function DeliveryRow({ delivery }: { delivery: Delivery }): ReactNode {
  const { title, message, change, ending = 'recovered', pipeline, source, at } = delivery.alert;
  const news = ending === 'recovered' ? CHANGES[change] : `Closed (${ending})`;
  return (
    <Row>
      <Cell className="w-full max-w-0">
        <p className="wrap-anywhere sm:truncate" title={message}>
          {title}
        </p>
        <p className="text-faint truncate text-xs leading-5">
          {[news, pipeline ?? source].filter(Boolean).join(' · ')}
        </p>
        <p className="text-faint truncate text-xs sm:hidden">
          <RelativeTime at={at} /> to {delivery.channelName}
        </p>
      </Cell>
      <Cell className="max-sm:hidden">
        <p className="w-36 truncate" title={delivery.channelName}>
          {delivery.channelName}
        </p>
      </Cell>
      <Cell>
        <DeliveryBadge delivery={delivery} />
      </Cell>
      <Cell className="text-faint min-w-26 text-right max-sm:hidden">
        <RelativeTime at={at} />
      </Cell>
    </Row>
  );
}

export function DeliveriesSection(): ReactNode {
  const { data: deliveries = [] } = useQuery(deliveriesQuery());
  const [showsAll, setShowsAll] = useState(false);
  return (
    <Section title="Recent deliveries">
      <Card>
        {deliveries.length === 0 ? (
          <EmptyState icon={<Inbox />} title="Nothing sent yet" className="py-8">
            Send a test to see that a channel works.
          </EmptyState>
        ) : (
          <Table label="Deliveries">
            <TableHead>
              <HeadCell>Alert</HeadCell>
              <HeadCell className="max-sm:hidden">Channel</HeadCell>
              <HeadCell>Status</HeadCell>
              <HeadCell className="text-right max-sm:hidden">When</HeadCell>
            </TableHead>
            <tbody>
              {deliveries.slice(0, showsAll ? undefined : SHOWN_AT_FIRST).map((delivery) => (
                <DeliveryRow key={delivery.id} delivery={delivery} />
              ))}
            </tbody>
          </Table>
        )}
        {deliveries.length > SHOWN_AT_FIRST && (
          <CardFooter className="justify-center py-1.5">
            <Button variant="ghost" size="sm" onClick={() => setShowsAll(!showsAll)}>
              {showsAll ? 'Show fewer' : `Show ${deliveries.length - SHOWN_AT_FIRST} more`}
            </Button>
          </CardFooter>
        )}
      </Card>
    </Section>
  );
}
