'use client';

import type { ReactNode } from 'react';
import { useFormContext, useFormState, useWatch } from 'react-hook-form';
import { ConnectionFields } from '@/components/sources/connection-fields';
import { ConnectionTestResult, TestConnectionButton, useConnectionTester } from '@/components/sources/connection-test';
import { Code } from '@/components/ui/code';
import { Field } from '@/components/ui/field';
import { Input, VERBATIM } from '@/components/ui/input';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import type { PipelineValues } from './pipeline-values';

export function PostgresFields({ pipeline }: { pipeline?: PipelineSummary }): ReactNode {
  const { register, trigger, control } = useFormContext<PipelineValues>();
  const { errors } = useFormState({ control });
  const [connection, schemaPrefix] = useWatch({ control, name: ['connection', 'schemaPrefix'] });
  const prefix = schemaPrefix.trim();
  const tester = useConnectionTester(connection, { side: 'destination', pipelineId: pipeline?.id });
  return (
    <>
      <ConnectionFields stored={pipeline?.destination.type === 'postgres' ? pipeline.destination : undefined} />
      <TestConnectionButton
        tester={tester}
        validate={() => trigger('connection', { shouldFocus: true })}
        className="w-fit"
      />
      <ConnectionTestResult tester={tester} />
      <Field
        layout="row"
        label="Schema prefix"
        optional
        error={errors.schemaPrefix?.message}
        className="-mx-4 border-t px-4 pt-4"
        description={
          prefix ? (
            <>
              Tables of the schema <Code>public</Code> go to <Code>{prefix}public</Code>.
            </>
          ) : (
            'Put before each schema’s name, so that several sources can share one destination.'
          )
        }
      >
        <Input
          className="font-mono"
          {...VERBATIM}
          placeholder="None"
          defaultValue={schemaPrefix}
          {...register('schemaPrefix')}
        />
      </Field>
    </>
  );
}
