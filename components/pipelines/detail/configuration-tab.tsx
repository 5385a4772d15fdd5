import { Pencil } from 'lucide-react';
import type { ReactNode } from 'react';
import { PURPOSE_LABELS } from '@/components/moves/purpose-labels';
import { RulesDetails } from '@/components/rules/rules-details';
import { editPipelinePath, editSourcePath } from '@/components/shell/paths';
import { Timestamp } from '@/components/status/time';
import { ButtonLink } from '@/components/ui/button';
import { Card, CardHeader } from '@/components/ui/card';
import { Code } from '@/components/ui/code';
import { Detail, DetailList } from '@/components/ui/details';
import { useRoleReason } from '@/lib/client/actor';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { DestinationDetails } from './destination-details';
import { SettingsList } from './settings-list';

function EditLink({ href, children }: { href: string; children: ReactNode }): ReactNode {
  const needsAdmin = useRoleReason('admin');
  return (
    <ButtonLink size="sm" icon={<Pencil />} href={href} disabledReason={needsAdmin}>
      {children}
    </ButtonLink>
  );
}

export function ConfigurationTab({ pipeline }: { pipeline: PipelineSummary }): ReactNode {
  const { id, destination, purpose } = pipeline;
  const isFinished = pipeline.state === 'finished';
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
            {!isFinished && (
              <Detail label="Replication slot">
                <Code>{pipeline.slot.name}</Code>
              </Detail>
            )}
            <Detail label="Pipeline created">
              <Timestamp at={pipeline.createdAt} style="exact" />
            </Detail>
          </DetailList>
        </Card>
        <Card>
          <CardHeader
            title="Destination"
            actions={!isFinished && <EditLink href={editPipelinePath(id)}>Edit pipeline</EditLink>}
          />
          {destination.type === 'postgres' && (
            <DetailList className="border-b">
              <Detail label="Purpose">{PURPOSE_LABELS[purpose].label}</Detail>
            </DetailList>
          )}
          <DestinationDetails destination={destination} />
        </Card>
        {purpose !== 'move' && (
          <Card>
            <CardHeader
              title="Rules"
              actions={<EditLink href={`${editPipelinePath(id)}?rules=1`}>Edit rules</EditLink>}
            />
            <RulesDetails pipelineId={id} />
          </Card>
        )}
      </div>
      <Card>
        <CardHeader
          title="Settings"
          actions={!isFinished && <EditLink href={editPipelinePath(id, { advanced: true })}>Edit settings</EditLink>}
        />
        <SettingsList
          settings={pipeline.settings}
          isReportingCopy={destination.type === 'postgres' && pipeline.purpose !== 'move'}
        />
      </Card>
    </div>
  );
}
