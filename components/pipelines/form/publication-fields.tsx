import { Pencil, Plus } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import { useController, useFormContext } from 'react-hook-form';
import { ReadFailure } from '@/components/notices/read-failure';
import { PublicationDialog } from '@/components/publications/publication-dialog';
import { usePublications } from '@/components/publications/use-publications';
import { Tag } from '@/components/ui/badge';
import { Button } from '@/components/ui/button';
import { ChoiceGroup } from '@/components/ui/field';
import { Notice } from '@/components/ui/notice';
import { RadioGroup } from '@/components/ui/radio-group';
import { Skeleton } from '@/components/ui/skeleton';
import { OPERATIONS } from '@/lib/model/api/requests';
import { formatBytes, formatCountOf } from '@/lib/model/format';
import type { Publication } from '@/lib/model/sources/api';
import { tableKey, type TableName } from '@/lib/model/tables/table-name';
import type { PipelineValues } from './pipeline-values';

const NAMED_TABLES = 4;

function describe({ tables, allTables, operations }: Publication): string {
  if (tables.length === 0) return 'No tables';
  const names = tables.slice(0, NAMED_TABLES).map(({ name }) => name);
  return [
    formatCountOf(tables.length, 'table'),
    formatBytes(tables.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0)),
    operations.length < OPERATIONS.length && `only ${operations.join(', ')}`,
    allTables ? 'all tables, also future ones' : names.join(', ') + (tables.length > NAMED_TABLES ? ', …' : ''),
  ]
    .filter(Boolean)
    .join(' · ');
}

const isComplete = ({ allTables, operations }: Publication): boolean =>
  allTables && operations.length === OPERATIONS.length;

export function PublicationFields({ wantsAllTables }: { wantsAllTables: boolean }): ReactNode {
  const { getValues, setValue } = useFormContext<PipelineValues>();
  const { field, fieldState } = useController<PipelineValues, 'publication'>({ name: 'publication' });
  const { query, chosen } = usePublications();
  const [dialog, setDialog] = useState<{ name?: string }>();
  // Arrow keys pass through other publications, which must not wear down the selection.
  const selections = useRef(new Map<string, TableName[]>());
  const publications = query.data ?? [];

  function choose(publication: Publication | undefined): void {
    if (!publication) return;
    const selected = getValues('initialSync.tables');
    selections.current.set(field.value, selected);
    field.onChange(publication.name);
    const published = new Set(publication.tables.map(tableKey));
    const remembered = selections.current.get(publication.name) ?? selected;
    setValue(
      'initialSync.tables',
      remembered.filter((table) => published.has(tableKey(table))),
    );
  }

  return (
    <ChoiceGroup
      title="Publication"
      description={
        wantsAllTables
          ? 'Choose one with all tables, or create one. The rows of any other table are left behind.'
          : 'Postgres’s list of the tables to replicate.'
      }
      error={fieldState.error?.message}
      action={
        <div className="flex flex-wrap gap-2">
          {chosen && (
            <Button size="sm" icon={<Pencil />} onClick={() => setDialog({ name: chosen.name })}>
              Edit publication
            </Button>
          )}
          <Button size="sm" icon={<Plus />} onClick={() => setDialog({})}>
            Create a publication
          </Button>
        </div>
      }
    >
      {query.isPending && <Skeleton className="h-15" />}
      <ReadFailure query={query} />
      {query.data && field.value !== '' && !chosen && (
        <Notice tone="warning" title={`The source has no publication named ${field.value}`}>
          Choose another, or create one.
        </Notice>
      )}
      {query.data?.length === 0 && (
        <p className="text-faint border-line-strong rounded-md border border-dashed px-3 py-5 text-center">
          This source has no publication yet. Create one from its tables.
        </p>
      )}
      {publications.length > 0 && (
        <RadioGroup
          label="Publication"
          className="relative max-h-80 overflow-y-auto"
          value={field.value}
          onValueChange={(name) => choose(publications.find((publication) => publication.name === name))}
          options={publications.map((publication) => ({
            value: publication.name,
            label: (
              <>
                <span className="font-mono">{publication.name}</span>
                {wantsAllTables && isComplete(publication) && (
                  <>
                    {' '}
                    <Tag className="ml-1">Suggested</Tag>
                  </>
                )}
              </>
            ),
            description: describe(publication),
          }))}
        />
      )}
      {dialog && (
        <PublicationDialog
          name={dialog.name}
          startsWithAllTables={wantsAllTables}
          sourceId={getValues('sourceId')}
          takenNames={publications.map(({ name }) => name)}
          onSaved={choose}
          onClose={() => setDialog(undefined)}
        />
      )}
    </ChoiceGroup>
  );
}
