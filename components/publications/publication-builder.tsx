import { useMemo, type ReactNode } from 'react';
import { Checkbox } from '@/components/ui/checkbox';
import { Code } from '@/components/ui/code';
import { ChoiceGroup, Field } from '@/components/ui/field';
import { Input, VERBATIM } from '@/components/ui/input';
import { Notice } from '@/components/ui/notice';
import { OPERATIONS } from '@/lib/model/api/requests';
import type { PublicationCheck, PublicationDefinition } from '@/lib/model/publications/api';
import type { SourceTable } from '@/lib/model/sources/api';
import { listNames } from '@/lib/model/tables/table-list';
import { tableKey } from '@/lib/model/tables/table-name';
import { publishesRemovals, type DraftErrors, type PublicationDraft } from './publication-draft';
import { TablePicker, type PickableTable } from './table-picker';
import { TableRules } from './table-rules';

const OPERATION_LABELS = { insert: 'Insert', update: 'Update', delete: 'Delete', truncate: 'Truncate' };

interface BuilderProps {
  sourceId: string;
  tables: SourceTable[];
  /** The publication that is being changed, if any. */
  stored: PublicationDefinition | undefined;
  draft: PublicationDraft;
  errors: DraftErrors;
  checks: PublicationCheck[];
  onChange: (change: Partial<PublicationDraft>) => void;
}

function Tables({ tables, stored, draft, errors, onChange }: BuilderProps): ReactNode {
  const needsIdentity = publishesRemovals(draft);
  const pickable = useMemo((): PickableTable[] => {
    const known = new Set(tables.map(tableKey));
    // Partitions are not offered, but someone may have listed one.
    const partitions = stored?.tables.filter((table) => !known.has(tableKey(table))) ?? [];
    return [
      ...tables.map((table) => ({
        ...table,
        obstacle: needsIdentity && !table.hasReplicaIdentity ? 'No replica identity' : undefined,
      })),
      ...partitions.map(({ schema, name }) => ({ schema, name, sizeBytes: null })),
    ];
  }, [tables, stored, needsIdentity]);
  if (stored?.allTables) return <Notice tone="neutral" title="It publishes all tables, also future ones" />;
  const schemas = stored?.schemas ?? [];
  return (
    <ChoiceGroup
      title="Tables"
      description={schemas.length > 0 ? `Besides every table of ${listNames(schemas)}, which stay.` : undefined}
    >
      <TablePicker
        label="Tables to publish"
        tables={pickable}
        selected={draft.selected}
        onChange={(selected) => onChange({ selected })}
        error={errors.selected}
      />
      {pickable.some(({ obstacle }) => obstacle) && (
        <p className="text-faint text-xs leading-4.5">
          Publishing a table that has no replica identity would make your application’s updates and deletes fail. Give
          it a primary key, run <Code>ALTER TABLE … REPLICA IDENTITY FULL</Code>, or publish neither operation.
        </p>
      )}
    </ChoiceGroup>
  );
}

export function PublicationBuilder(props: BuilderProps): ReactNode {
  const { sourceId, tables, stored, draft, errors, checks, onChange } = props;
  const { operations } = draft;
  const omitsSome = operations.length > 0 && operations.length < OPERATIONS.length;
  return (
    <>
      {!stored && (
        <Field label="Publication name" error={errors.name}>
          <Input
            className="font-mono"
            {...VERBATIM}
            value={draft.name}
            onChange={(event) => onChange({ name: event.target.value })}
          />
        </Field>
      )}
      <Tables {...props} />
      <ChoiceGroup title="Operations" error={errors.operations}>
        <div role="group" aria-label="Operations" className="flex flex-wrap gap-x-6 gap-y-2">
          {OPERATIONS.map((operation) => (
            <Checkbox
              key={operation}
              label={OPERATION_LABELS[operation]}
              checked={operations.includes(operation)}
              onCheckedChange={(on) =>
                onChange({
                  operations: OPERATIONS.filter((one) => (one === operation ? on : operations.includes(one))),
                })
              }
            />
          ))}
        </div>
        {omitsSome && (
          <p className="text-faint text-xs leading-4.5">The destination will come to differ from the source.</p>
        )}
      </ChoiceGroup>
      {tables.some(({ isPartitioned }) => isPartitioned) && (
        <Checkbox
          label="Publish partitions through their root"
          description="A partitioned table arrives as one table, instead of one for each partition."
          checked={draft.viaPartitionRoot}
          onCheckedChange={(viaPartitionRoot) => onChange({ viaPartitionRoot })}
        />
      )}
      {!stored?.allTables && (
        <TableRules sourceId={sourceId} draft={draft} checks={checks} onChange={(rules) => onChange({ rules })} />
      )}
    </>
  );
}
