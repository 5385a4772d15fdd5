import { ArrowLeftRight, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { TrySampleButton } from '@/components/sample/sample-status';
import { Section } from '@/components/shell/page-layout';
import { newPipelinePath } from '@/components/shell/paths';
import { ButtonLink } from '@/components/ui/button';
import { Card } from '@/components/ui/card';
import { IconTile } from '@/components/ui/icon-tile';
import { useRoleReason } from '@/lib/client/actor';
import { nameKinds, DESTINATION_TYPES } from '@/lib/model/pipelines/destinations-api';
import type { Source } from '@/lib/model/sources/api';

/** Short, since someone who only watches their sources sees it at every visit. */
export function NoPipelines({ sources }: { sources: Source[] }): ReactNode {
  const needsAdmin = useRoleReason('admin');
  const only = sources.length === 1 ? sources[0] : undefined;
  return (
    <Section title="Pipelines">
      <Card className="flex flex-wrap items-center gap-3 px-4 py-3.5">
        <IconTile>
          <ArrowLeftRight />
        </IconTile>
        <div className="min-w-0 flex-1 basis-56">
          <h3 className="font-medium">Create your first pipeline</h3>
          <p className="text-faint">It copies tables to {nameKinds(DESTINATION_TYPES)}, then keeps them in step.</p>
        </div>
        <div className="flex flex-wrap gap-2">
          <TrySampleButton />
          <ButtonLink variant="primary" icon={<Plus />} disabledReason={needsAdmin} href={newPipelinePath(only?.id)}>
            New pipeline
          </ButtonLink>
        </div>
      </Card>
    </Section>
  );
}
