import { DatabaseZap, Layers, ListChecks } from 'lucide-react';
import type { ReactNode } from 'react';
import { Effect, EffectList } from '@/components/actions/effects';
import { Card, CardBody, CardHeader } from '@/components/ui/card';
import { Code } from '@/components/ui/code';
import type { Check } from '@/lib/model/sources/api';
import { LeftBehind } from './left-behind';

/** For the wizard's review. */
export function LeftBehindCard({ checks }: { checks: Check[] }): ReactNode {
  if (checks.length === 0) return null;
  return (
    <Card role="region" aria-label="Left behind">
      <CardHeader
        title="Left behind"
        description="The new database will not have these. Unfold one to see how to move it too."
      />
      <CardBody className="space-y-2">
        <LeftBehind checks={checks} />
      </CardBody>
    </Card>
  );
}

export function MovePlan(): ReactNode {
  return (
    <Card>
      <CardHeader
        title="What happens next"
        description="Your application goes on using the source until you start the cutover."
      />
      <CardBody>
        <EffectList>
          <Effect icon={<Layers />} lead="The database is copied.">
            The schema comes from <Code>pg_dump</Code>: tables first, then their rows, then indexes and constraints.
          </Effect>
          <Effect icon={<ListChecks />} lead="It is kept in step.">
            Changes stream, and new indexes, views and functions are carried over. The Cutover tab shows what is left to
            do.
          </Effect>
          <Effect icon={<DatabaseZap />} lead="You start the cutover when it suits you.">
            Writes pause while the last changes arrive and the sequences are set. Then you point the application at the
            new database.
          </Effect>
        </EffectList>
      </CardBody>
    </Card>
  );
}
