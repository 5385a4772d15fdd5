import type { ReactNode } from 'react';
import { Card, CardBody, CardHeader } from '@/components/ui/card';
import { InitialSyncFields } from './initial-sync-fields';
import { PublicationFields } from './publication-fields';

export function DataCard(): ReactNode {
  return (
    <Card>
      <CardHeader title="Data" description="Which tables to replicate, and whose existing rows to copy first." />
      <CardBody>
        <PublicationFields />
      </CardBody>
      <CardBody className="border-t">
        <InitialSyncFields />
      </CardBody>
    </Card>
  );
}
