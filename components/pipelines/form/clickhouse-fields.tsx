'use client';

import type { ReactNode } from 'react';
import { useFormContext, useFormState, useWatch } from 'react-hook-form';
import { TestConnectionButton, useTester } from '@/components/sources/connection-test';
import { Checkbox } from '@/components/ui/checkbox';
import { Code } from '@/components/ui/code';
import { Field } from '@/components/ui/field';
import { Input, VERBATIM } from '@/components/ui/input';
import { ErrorNotice, Notice } from '@/components/ui/notice';
import { SecretInput } from '@/components/ui/secret-input';
import { testDestination } from '@/lib/client/actions';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { clickhouseFieldsSchema } from '@/lib/model/pipelines/destinations-api';
import { CheckList } from './check-list';
import { destinationRequest } from './destination-values';
import type { PipelineValues } from './pipeline-values';

function passwordHelp(isStored: boolean, isSameLogin: boolean, keepsPassword: boolean): string {
  if (keepsPassword) return 'Leave blank to keep the stored one.';
  if (isStored && !isSameLogin) return 'The URL or user changed, so enter the password again, if there is one.';
  return 'Stored encrypted, and never shown again.';
}

export function ClickhouseFields({ pipeline }: { pipeline?: PipelineSummary }): ReactNode {
  const { register, trigger, getValues, setValue, control } = useFormContext<PipelineValues>();
  const errors = useFormState({ control }).errors.clickhouse;
  const values = useWatch({ control, name: 'clickhouse' });
  const url = clickhouseFieldsSchema.shape.url.safeParse(values.url).data;
  const stored = pipeline?.destination.type === 'clickhouse' ? pipeline.destination : undefined;
  const user = clickhouseFieldsSchema.shape.user.safeParse(values.user).data;
  const isSameLogin = stored !== undefined && stored.url === url && stored.user === user;
  const keepsPassword = isSameLogin && !values.removesPassword;

  const tester = useTester(testDestination, {
    destination: destinationRequest({ ...getValues(), clickhouse: values }),
    pipelineId: pipeline?.id,
  });
  const { result, error } = tester;

  return (
    <>
      <div className="grid grid-cols-1 items-start gap-4 sm:grid-cols-2">
        <Field
          label="URL"
          error={errors?.url?.message}
          description="Of the HTTP interface, usually on port 8443 or 8123."
        >
          <Input
            className="font-mono"
            {...VERBATIM}
            inputMode="url"
            placeholder="https://host:8443"
            defaultValue={values.url}
            {...register('clickhouse.url')}
          />
        </Field>
        <Field
          label="Database"
          error={errors?.database?.message}
          description={
            <>
              Made if missing. <Code>public.orders</Code> becomes <Code>public_orders</Code>.
            </>
          }
        >
          <Input
            className="font-mono"
            {...VERBATIM}
            defaultValue={values.database}
            {...register('clickhouse.database')}
          />
        </Field>
        <Field label="User" error={errors?.user?.message}>
          <Input className="font-mono" {...VERBATIM} defaultValue={values.user} {...register('clickhouse.user')} />
        </Field>
        <div className="grid gap-2">
          <Field
            label="Password"
            error={errors?.password?.message}
            description={passwordHelp(stored !== undefined, isSameLogin, keepsPassword)}
          >
            <SecretInput placeholder={keepsPassword ? 'Unchanged' : undefined} {...register('clickhouse.password')} />
          </Field>
          {isSameLogin && values.password === '' && (
            <Checkbox
              label="Remove the stored password"
              checked={values.removesPassword}
              onCheckedChange={(removes) => setValue('clickhouse.removesPassword', removes, { shouldDirty: true })}
            />
          )}
        </div>
      </div>
      <TestConnectionButton
        tester={tester}
        validate={() => trigger('clickhouse', { shouldFocus: true })}
        className="w-fit"
      />
      {error &&
        (error.checks.some(({ sql }) => sql) ? <CheckList checks={error.checks} /> : <ErrorNotice error={error} />)}
      {result && (
        <Notice role="status" tone="ok" title="The connection works">
          ClickHouse {result.version}, {url?.startsWith('https:') ? 'encrypted' : 'not encrypted'}.
        </Notice>
      )}
    </>
  );
}
