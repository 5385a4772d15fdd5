'use client';

import { useQuery } from '@tanstack/react-query';
import { Lock, Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { NoticeArea, Page, PageHeader, Section } from '@/components/shell/page-layout';
import { StaleNotice } from '@/components/status/stale-notice';
import { Tag } from '@/components/ui/badge';
import { Button } from '@/components/ui/button';
import { Card } from '@/components/ui/card';
import { CodeBlock } from '@/components/ui/code';
import { EmptyState } from '@/components/ui/empty-state';
import { Notice } from '@/components/ui/notice';
import { tokensQuery } from '@/lib/client/access';
import { useActor, useRoleReason } from '@/lib/client/actor';
import { ROLE_LABELS, ROLES } from '@/lib/model/access/roles';
import { formatCountOf } from '@/lib/model/format';
import { CreateTokenDialog } from './create-token-dialog';
import { TokenTable } from './token-table';

function Roles(): ReactNode {
  const actor = useActor();
  return (
    <Card>
      <dl className="divide-y">
        {ROLES.map((role) => (
          <div key={role} className="grid gap-x-4 gap-y-0.5 px-4 py-2.5 sm:grid-cols-[9rem_1fr]">
            <dt className="flex items-center gap-2 font-medium">
              {ROLE_LABELS[role].label}
              {role === actor?.role && <Tag>Your role</Tag>}
            </dt>
            <dd className="text-muted">{ROLE_LABELS[role].description}</dd>
          </div>
        ))}
      </dl>
    </Card>
  );
}

export function AccessScreen({ publicUrl }: { publicUrl: string }): ReactNode {
  const needsAdmin = useRoleReason('admin');
  const query = useQuery({ ...tokensQuery(), enabled: !needsAdmin });
  const [creating, setCreating] = useState(false);
  const disabledCount = query.data?.filter((token) => token.needsConfirmation).length ?? 0;
  return (
    <Page width="narrow">
      <PageHeader
        title="Access"
        description="Give each person and script a token of its own. Activity then names who acted."
        actions={
          <Button variant="primary" icon={<Plus />} disabledReason={needsAdmin} onClick={() => setCreating(true)}>
            Create token
          </Button>
        }
      />
      <NoticeArea>
        <StaleNotice query={query} />
        {disabledCount > 0 && (
          <Notice
            tone="warning"
            title={`${formatCountOf(disabledCount, 'restored token is', 'restored tokens are')} disabled`}
          >
            A backup cannot know what was revoked after it was made. Confirm each token that should work again, and
            revoke the others. Restored support links wait in the same way, under Share on their pipeline’s page.
          </Notice>
        )}
      </NoticeArea>
      <Card>
        {needsAdmin ? (
          <EmptyState icon={<Lock />} title="Only an admin can see tokens">
            Ask one to create or revoke a token for you.
          </EmptyState>
        ) : (
          <TokenTable tokens={query.data ?? []} />
        )}
      </Card>
      <Section title="Roles">
        <Roles />
      </Section>
      <Section
        title="From a script"
        description={
          <>
            The same tokens open{' '}
            <a className="link" href="/api/v1/openapi.json">
              the API
            </a>{' '}
            and{' '}
            <a className="link" href="/metrics">
              Prometheus metrics
            </a>
            .
          </>
        }
      >
        <CodeBlock
          code={`curl -H "Authorization: Bearer $TOKEN" ${publicUrl}/api/v1/pipelines`}
          copyLabel="Copy command"
        />
      </Section>
      {creating && <CreateTokenDialog publicUrl={publicUrl} onClose={() => setCreating(false)} />}
    </Page>
  );
}
