'use client';

import type { ReactNode } from 'react';
import { useFormContext, useWatch } from 'react-hook-form';
import { RadioGroup } from '@/components/ui/radio-group';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { defaultSettings, DESTINATION_NAMES, type DestinationType } from '@/lib/model/pipelines/destinations-api';
import { ClickhouseFields } from './clickhouse-fields';
import { DESTINATION_FIELDS } from './destination-values';
import { DuckdbFields } from './duckdb-fields';
import type { PipelineValues } from './pipeline-values';
import { PostgresFields } from './postgres-fields';

const DESCRIPTIONS: Record<DestinationType, string> = {
  postgres: 'Another Postgres database.',
  duckdb: 'A file for analytics, no server.',
  clickhouse: 'A server for analytics at scale.',
};
const OPTIONS = (Object.keys(DESCRIPTIONS) as DestinationType[]).map((value) => ({
  value,
  label: DESTINATION_NAMES[value],
  description: DESCRIPTIONS[value],
}));

export function DestinationFields({ pipeline }: { pipeline?: PipelineSummary }): ReactNode {
  const { control, getValues, setValue, clearErrors } = useFormContext<PipelineValues>();
  const type = useWatch({ control, name: 'destinationType' });

  function choose(next: DestinationType): void {
    // The batch wait follows the type, unless someone has set it.
    if (getValues('settings.batchWaitMs') === String(defaultSettings(type).batchWaitMs)) {
      setValue('settings.batchWaitMs', String(defaultSettings(next).batchWaitMs));
    }
    setValue('destinationType', next);
    clearErrors(DESTINATION_FIELDS);
  }

  return (
    <div className="grid grid-cols-1 gap-4">
      <RadioGroup
        label="Destination type"
        value={type}
        onValueChange={choose}
        options={OPTIONS}
        className="sm:grid sm:grid-cols-3 sm:divide-x sm:divide-y-0"
      />
      {type === 'postgres' && <PostgresFields pipeline={pipeline} />}
      {type === 'duckdb' && <DuckdbFields />}
      {type === 'clickhouse' && <ClickhouseFields pipeline={pipeline} />}
    </div>
  );
}
