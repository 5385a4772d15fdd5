'use client';

import { useQuery } from '@tanstack/react-query';
import { Database, Plus } from 'lucide-react';
import { useQueryState } from 'nuqs';
import { useState, type ReactNode } from 'react';
import { toast } from 'sonner';
import { SilenceUnreachableButton } from '@/components/alerts/silence-buttons';
import { UnreachableNotice } from '@/components/notices/failure-details';
import { NoticeArea, Page, PageHeader } from '@/components/shell/page-layout';
import { newPipelinePath } from '@/components/shell/paths';
import { StaleNotice } from '@/components/status/stale-notice';
import { Button, ButtonLink } from '@/components/ui/button';
import { Card } from '@/components/ui/card';
import { EmptyState } from '@/components/ui/empty-state';
import { Notice } from '@/components/ui/notice';
import { HeadCell, Table, TableHead } from '@/components/ui/table';
import { useRoleReason } from '@/lib/client/actor';
import { sourcesQuery } from '@/lib/client/sources';
import type { Source } from '@/lib/model/sources/api';
import { DeleteSourceDialog } from './delete-source-dialog';
import { SourceDialog } from './source-dialog';
import { SourceReadiness } from './source-readiness';
import { SourceRow } from './source-row';

function SourceNotices({ sources, onEdit }: { sources: Source[]; onEdit: (source: Source) => void }): ReactNode {
  const needsAdmin = useRoleReason('admin');
  const failing = sources.filter(({ reachable }) => reachable === false);
  const [first] = sources;
  if (failing.length === 0 && first && sources.every(({ pipelineCount }) => pipelineCount === 0)) {
    return (
      <Notice
        tone="neutral"
        title="Nothing is replicated yet"
        action={
          <ButtonLink size="sm" href={newPipelinePath()} disabledReason={needsAdmin}>
            New pipeline
          </ButtonLink>
        }
      >
        A pipeline copies a source’s tables to another database, then streams their changes.
      </Notice>
    );
  }
  return failing.map(
    (source) =>
      source.error && (
        <UnreachableNotice
          key={source.id}
          error={source.error}
          subject={source.name}
          action={
            <>
              <Button size="sm" disabledReason={needsAdmin} onClick={() => onEdit(source)}>
                Edit source
              </Button>
              <SilenceUnreachableButton sourceId={source.id} />
            </>
          }
        />
      ),
  );
}

export function SourcesScreen(): ReactNode {
  const needsAdmin = useRoleReason('admin');
  const query = useQuery(sourcesQuery());
  const sources = query.data ?? [];
  const [connecting, setConnecting] = useQueryState('new');
  const [editedId, setEditedId] = useQueryState('edit');
  const [deleted, setDeleted] = useState<Source | null>(null);
  const [savedId, setSavedId] = useState<string>();
  const saved = sources.find(({ id }) => id === savedId);
  const edited = sources.find(({ id }) => id === editedId);

  const announce =
    (verb: string) =>
    ({ id, name }: Source): void => {
      toast(`${verb} ${name}`);
      setSavedId(id);
    };

  const connectButton = (
    <Button variant="primary" icon={<Plus />} disabledReason={needsAdmin} onClick={() => void setConnecting('1')}>
      Connect a database
    </Button>
  );

  return (
    <Page>
      <PageHeader
        title="Sources"
        description="The Postgres databases that Tailrace reads from."
        actions={sources.length > 0 && connectButton}
      />
      <NoticeArea>
        <StaleNotice query={query} />
        {saved?.reachable && !deleted && <SourceReadiness source={saved} />}
        <SourceNotices sources={sources} onEdit={({ id }) => void setEditedId(id)} />
      </NoticeArea>
      <Card>
        {sources.length === 0 ? (
          <EmptyState icon={<Database />} title="No sources yet" action={connectButton} className="py-20">
            Connect a Postgres database to replicate it. All that you need is its connection string.
          </EmptyState>
        ) : (
          <Table label="Sources">
            <TableHead>
              <HeadCell>Source</HeadCell>
              <HeadCell>Status</HeadCell>
              <HeadCell className="max-md:hidden">Postgres</HeadCell>
              <HeadCell className="max-md:hidden">WAL level</HeadCell>
              <HeadCell className="max-md:hidden">SSL mode</HeadCell>
              <HeadCell className="max-lg:hidden">Sampling</HeadCell>
              <HeadCell className="text-right max-sm:hidden">Pipelines</HeadCell>
              <HeadCell>
                <span className="sr-only">Actions</span>
              </HeadCell>
            </TableHead>
            <tbody>
              {sources.map((source) => (
                <SourceRow
                  key={source.id}
                  source={source}
                  onEdit={() => void setEditedId(source.id)}
                  onDelete={() => setDeleted(source)}
                />
              ))}
            </tbody>
          </Table>
        )}
      </Card>
      {connecting !== null && !needsAdmin && (
        <SourceDialog onSaved={announce('Connected')} onClose={() => void setConnecting(null)} />
      )}
      {edited && !needsAdmin && (
        <SourceDialog source={edited} onSaved={announce('Saved')} onClose={() => void setEditedId(null)} />
      )}
      {deleted && <DeleteSourceDialog source={deleted} onClose={() => setDeleted(null)} />}
    </Page>
  );
}
