'use client';

import type { ReactNode } from 'react';
import { useFormContext, useFormState, useWatch } from 'react-hook-form';
import { Code } from '@/components/ui/code';
import { Field } from '@/components/ui/field';
import { Input, VERBATIM } from '@/components/ui/input';
import { duckdbNameSchema } from '@/lib/model/pipelines/destinations-api';
import type { PipelineValues } from './pipeline-values';

export function DuckdbFields(): ReactNode {
  const { register, control } = useFormContext<PipelineValues>();
  const errors = useFormState({ control }).errors.duckdb;
  const values = useWatch({ control, name: 'duckdb' });
  const name = duckdbNameSchema.safeParse(values.database).data;
  return (
    <>
      <Field
        layout="row"
        label="Database name"
        error={errors?.database?.message}
        description={
          name ? (
            <>
              The file is <Code>duckdb/{name}.duckdb</Code> in Tailrace’s data folder.
            </>
          ) : (
            'The file is made in Tailrace’s data folder. Several pipelines can share one.'
          )
        }
      >
        <Input
          className="font-mono"
          {...VERBATIM}
          placeholder="analytics"
          defaultValue={values.database}
          {...register('duckdb.database')}
        />
      </Field>
      <Field
        layout="row"
        label={
          <>
            Limit on staged changes<span className="sr-only"> (MB)</span>
          </>
        }
        error={errors?.maxStagedMb?.message}
        description="Changes wait on disk while someone has the file open. Past this, intake pauses and the source keeps WAL."
      >
        <Input
          inputMode="decimal"
          autoComplete="off"
          unit="MB"
          defaultValue={values.maxStagedMb}
          {...register('duckdb.maxStagedMb')}
        />
      </Field>
    </>
  );
}
