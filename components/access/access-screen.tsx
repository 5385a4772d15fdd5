'use client';

import { useQuery } from '@tanstack/react-query';
import { Lock, Plus, UsersRound } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { ExportSection } from '@/components/config/export-section';
import { NoticeArea, Page, PageHeader, Section } from '@/components/shell/page-layout';
import { StaleNotice } from '@/components/status/stale-notice';
import { Tag } from '@/components/ui/badge';
import { Button } from '@/components/ui/button';
import { Card } from '@/components/ui/card';
import { Code, CodeBlock, CodeText } from '@/components/ui/code';
import { EmptyState } from '@/components/ui/empty-state';
import { Notice } from '@/components/ui/notice';
import { peopleQuery, tokensQuery } from '@/lib/client/access';
import { useActor, useRoleReason } from '@/lib/client/actor';
import { ROLE_LABELS, ROLES, type Role } from '@/lib/model/access/roles';
import type { RoleRules } from '@/lib/model/access/sso';
import { formatCountOf, formatDuration } from '@/lib/model/format';
import { CreateTokenDialog } from './create-token-dialog';
import { PeopleTable } from './people-table';
import { TokenTable } from './token-table';

/** What an admin is shown of the settings of single sign-on. */
export interface SsoSummary {
  issuer: string;
  roles: RoleRules;
  sessionMinutes: number;
}

function People({ sso }: { sso: SsoSummary | null }): ReactNode {
  const { data: people = [] } = useQuery(peopleQuery());
  return (
    <Section
      title="People"
      description={
        sso ? (
          <>
            They sign in at <span className="wrap-anywhere">{new URL(sso.issuer).host}</span>. A role that is changed
            there takes effect within {formatDuration(sso.sessionMinutes * 60_000)}, or at once if you sign them out.
          </>
        ) : (
          <>
            Single sign-on is off. Set <Code>TAILRACE_OIDC_ISSUER</Code> and its related variables to let people in
            through your identity provider.
          </>
        )
      }
    >
      {people.length > 0 ? (
        <Card>
          <PeopleTable people={people} />
        </Card>
      ) : (
        sso && (
          <Card>
            <EmptyState icon={<UsersRound />} title="Nobody has signed in yet">
              People appear here once they have used single sign-on.
            </EmptyState>
          </Card>
        )
      )}
    </Section>
  );
}

function GivenTo({ rules: { claim, values }, role }: { rules: RoleRules; role: Role }): ReactNode {
  if (values[role].length === 0) return <p className="text-faint mt-1 text-xs">Not given by single sign-on.</p>;
  return (
    <p className="text-faint mt-1 text-xs wrap-anywhere">
      Given where the claim{' '}
      <CodeText text={['', claim, ' has ', ...values[role].flatMap((value) => [' or ', value]).slice(1)]} />
    </p>
  );
}

function Roles({ rules }: { rules: RoleRules | undefined }): ReactNode {
  const actor = useActor();
  return (
    <Card>
      <dl className="divide-y">
        {ROLES.map((role) => (
          <div key={role} className="grid gap-x-4 gap-y-0.5 px-4 py-2.5 sm:grid-cols-[9rem_1fr]">
            <dt className="flex items-center gap-2 self-start font-medium">
              {ROLE_LABELS[role].label}
              {role === actor?.role && <Tag>Your role</Tag>}
            </dt>
            <dd className="text-muted">
              {ROLE_LABELS[role].description}
              {rules && <GivenTo rules={rules} role={role} />}
            </dd>
          </div>
        ))}
      </dl>
    </Card>
  );
}

export function AccessScreen({ publicUrl, sso }: { publicUrl: string; sso: SsoSummary | null }): ReactNode {
  const needsAdmin = useRoleReason('admin');
  const query = useQuery({ ...tokensQuery(), enabled: !needsAdmin });
  const [creating, setCreating] = useState(false);
  const disabledCount = query.data?.filter((token) => token.needsConfirmation).length ?? 0;
  return (
    <Page width="narrow">
      <PageHeader
        title="Access"
        description="Who can use Tailrace, and with which role. Activity and the audit log name who acted."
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
      {!needsAdmin && sso && <People sso={sso} />}
      <Section
        title="Tokens"
        description={sso ? 'For scripts, and for when the provider is down.' : 'Give each person and script its own.'}
      >
        <Card>
          {needsAdmin ? (
            <EmptyState icon={<Lock />} title="Only an admin can see people and tokens">
              Ask one to create or revoke a token for you.
            </EmptyState>
          ) : (
            <TokenTable tokens={query.data ?? []} />
          )}
        </Card>
      </Section>
      {!needsAdmin && !sso && <People sso={null} />}
      <Section title="Roles">
        <Roles rules={sso?.roles} />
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
      <ExportSection publicUrl={publicUrl} />
      {creating && <CreateTokenDialog publicUrl={publicUrl} onClose={() => setCreating(false)} />}
    </Page>
  );
}
