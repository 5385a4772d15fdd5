import type { ReactNode } from 'react';
import { useController } from 'react-hook-form';
import { TablePicker } from '@/components/publications/table-picker';
import { usePublications } from '@/components/publications/use-publications';
import { Card, CardBody, CardHeader } from '@/components/ui/card';
import { Field } from '@/components/ui/field';
import { Select } from '@/components/ui/select';
import type { InitialSync } from '@/lib/model/pipelines/settings';
import type { PipelineValues } from './pipeline-values';
import { PublicationFields } from './publication-fields';

const INITIAL_SYNC_OPTIONS: { value: InitialSync['mode']; label: string }[] = [
  { value: 'all', label: 'All tables' },
  { value: 'except', label: 'All except selected tables' },
  { value: 'only', label: 'Selected tables only' },
  { value: 'none', label: 'No tables' },
];

function InitialSyncFields(): ReactNode {
  const { field: mode } = useController<PipelineValues, 'initialSync.mode'>({ name: 'initialSync.mode' });
  const { field: tables, fieldState } = useController<PipelineValues, 'initialSync.tables'>({
    name: 'initialSync.tables',
  });
  const { chosen } = usePublications();
  const selects = mode.value === 'except' || mode.value === 'only';
  return (
    <div className="grid grid-cols-1 gap-3">
      <Field
        layout="row"
        label="Initial sync"
        description="Whose existing rows are copied, at first and on a table restart. A table that is left out gets new changes only."
        error={selects && !chosen ? fieldState.error?.message : undefined}
      >
        <Select options={INITIAL_SYNC_OPTIONS} value={mode.value} onValueChange={mode.onChange} />
      </Field>
      {selects && chosen && (
        <TablePicker
          label={mode.value === 'only' ? 'Tables to copy' : 'Tables to leave out'}
          tables={chosen.tables}
          selected={tables.value}
          onChange={tables.onChange}
          error={fieldState.error?.message}
        />
      )}
      {selects && !chosen && (
        <p className="text-faint text-xs">The publication’s tables appear here once it is chosen and can be read.</p>
      )}
    </div>
  );
}

export function DataCard({ isMove }: { isMove: boolean }): ReactNode {
  return (
    <Card>
      <CardHeader
        title="Data"
        description={
          isMove
            ? 'The whole schema is moved, with the rows of the tables that are published.'
            : 'Which tables to replicate, and whose existing rows to copy first.'
        }
      />
      <CardBody>
        <PublicationFields wantsAllTables={isMove} />
      </CardBody>
      {!isMove && (
        <CardBody className="border-t">
          <InitialSyncFields />
        </CardBody>
      )}
    </Card>
  );
}
