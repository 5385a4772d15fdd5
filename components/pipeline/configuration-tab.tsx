import { Pencil } from 'lucide-react';
import type { ReactNode } from 'react';
import { Timestamp } from '@/components/status/time';
import { ButtonLink } from '@/components/ui/button';
import { Card, CardHeader } from '@/components/ui/card';
import { Code } from '@/components/ui/code';
import { Detail, DetailList } from '@/components/ui/details';
import type { PipelineSummary } from '@/lib/model/api/pipeline';
import { formatAddress } from '@/lib/model/format';
import { editPipelinePath, editSourcePath } from './paths';
import { SettingsList } from './settings-list';

function EditLink({ href, children }: { href: string; children: ReactNode }): ReactNode {
  return (
    <ButtonLink size="sm" icon={<Pencil />} href={href}>
      {children}
    </ButtonLink>
  );
}

export function ConfigurationTab({ pipeline }: { pipeline: PipelineSummary }): ReactNode {
  const { id, destination } = pipeline;
  return (
    <div className="grid items-start gap-4 xl:grid-cols-2">
      <div className="grid gap-4">
        <Card>
          <CardHeader
            title="Source"
            actions={<EditLink href={editSourcePath(pipeline.sourceId)}>Edit source</EditLink>}
          />
          <DetailList>
            <Detail label="Name">{pipeline.sourceName}</Detail>
            <Detail label="Publication">
              <Code>{pipeline.publication}</Code>
            </Detail>
            <Detail label="Replication slot">
              <Code>{pipeline.slot.name}</Code>
            </Detail>
            <Detail label="Pipeline created">
              <Timestamp at={pipeline.createdAt} style="exact" />
            </Detail>
          </DetailList>
        </Card>
        <Card>
          <CardHeader title="Destination" actions={<EditLink href={editPipelinePath(id)}>Edit pipeline</EditLink>} />
          <DetailList>
            <Detail label="Type">Postgres</Detail>
            <Detail label="Address">
              <Code>{formatAddress(destination)}</Code>
            </Detail>
            <Detail label="User">
              <Code>{destination.user}</Code>
            </Detail>
            <Detail label="SSL mode">
              <Code>{destination.sslMode}</Code>
            </Detail>
            <Detail label="Schema prefix">
              {destination.schemaPrefix ? (
                <Code>{destination.schemaPrefix}</Code>
              ) : (
                <span className="text-faint">None</span>
              )}
            </Detail>
          </DetailList>
        </Card>
      </div>
      <Card>
        <CardHeader
          title="Settings"
          actions={<EditLink href={editPipelinePath(id, { advanced: true })}>Edit settings</EditLink>}
        />
        <SettingsList settings={pipeline.settings} />
      </Card>
    </div>
  );
}
