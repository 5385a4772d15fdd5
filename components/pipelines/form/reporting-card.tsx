import type { ReactNode } from 'react';
import { useController, useWatch } from 'react-hook-form';
import { Card, CardBody, CardHeader } from '@/components/ui/card';
import { Checkbox } from '@/components/ui/checkbox';
import { Field } from '@/components/ui/field';
import { Input, VERBATIM } from '@/components/ui/input';
import { SETTINGS, type ReportingField } from '@/lib/model/pipelines/settings';
import { isReportingCopy, type PipelineValues } from './pipeline-values';

const { carryIndexes, readerRole } = SETTINGS;

/** The settings of a reporting copy in Postgres. It shows nothing for any other pipeline. */
export function ReportingCard(): ReactNode {
  const [purpose, destinationType] = useWatch<PipelineValues, ['purpose', 'destinationType']>({
    name: ['purpose', 'destinationType'],
  });
  const indexes = useController<PipelineValues, 'settings.carryIndexes'>({ name: 'settings.carryIndexes' });
  const role = useController<PipelineValues, 'settings.readerRole'>({ name: 'settings.readerRole' });
  if (!isReportingCopy({ purpose, destinationType })) return null;
  return (
    <Card>
      <CardHeader title="Working in the copy" description="For the people who query the destination." />
      <CardBody>
        <Checkbox
          label={carryIndexes.label}
          description={(carryIndexes.field as ReportingField).help}
          checked={indexes.field.value === 'true'}
          onCheckedChange={(checked) => indexes.field.onChange(String(checked))}
        />
      </CardBody>
      <CardBody className="border-t">
        <Field
          layout="row"
          optional
          label={readerRole.label}
          description={(readerRole.field as ReportingField).help}
          error={role.fieldState.error?.message}
        >
          <Input {...VERBATIM} placeholder="None" className="font-mono" {...role.field} />
        </Field>
      </CardBody>
    </Card>
  );
}
