import type { ReactNode } from 'react';
import { useFormContext, useWatch } from 'react-hook-form';
import { ConnectionFields } from '@/components/sources/connection-fields';
import {
  ConnectionTestResult,
  TestConnectionButton,
  useConnectionTester,
  useTester,
} from '@/components/sources/connection-test';
import { ErrorNotice, Notice } from '@/components/ui/notice';
import { RadioGroup } from '@/components/ui/radio-group';
import { testDestination } from '@/lib/client/pipelines';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import {
  defaultSettings,
  definitionOf,
  DESTINATION_TYPES,
  hasPostgresConnection,
  type DestinationType,
} from '@/lib/model/pipelines/destinations-api';
import { CheckList } from './check-list';
import { DefinedField } from './destination-field';
import { DESTINATION_FIELDS, destinationRequest, tidyView, type DestinationValues } from './destination-values';
import { isMove, type PipelineValues } from './pipeline-values';
import { PurposeField } from './purpose-field';

const OPTIONS = DESTINATION_TYPES.map((type) => {
  const { name, summary } = definitionOf({ type });
  return { value: type, label: name, description: summary };
});

interface PartProps {
  values: DestinationValues;
  pipeline: PipelineSummary | undefined;
}

function PostgresConnection({ values, pipeline }: PartProps): ReactNode {
  const { trigger } = useFormContext<PipelineValues>();
  const tester = useConnectionTester(values.connection, { side: 'destination', pipelineId: pipeline?.id });
  const stored = pipeline?.destination;
  return (
    <>
      <ConnectionFields stored={stored && hasPostgresConnection(stored) ? stored : undefined} />
      <TestConnectionButton
        tester={tester}
        validate={() => trigger('connection', { shouldFocus: true })}
        className="w-fit"
      />
      <ConnectionTestResult tester={tester} />
    </>
  );
}

function DestinationTest({ values, pipeline }: PartProps): ReactNode {
  const { trigger } = useFormContext<PipelineValues>();
  const tester = useTester(testDestination, { destination: destinationRequest(values), pipelineId: pipeline?.id });
  const { result, error } = tester;
  const view = tidyView(values);
  return (
    <>
      <TestConnectionButton
        tester={tester}
        validate={() => trigger(`destinations.${values.destinationType}`, { shouldFocus: true })}
        className="w-fit"
      />
      {error &&
        (error.checks.some(({ sql }) => sql) ? <CheckList checks={error.checks} /> : <ErrorNotice error={error} />)}
      {result && view && (
        <Notice role="status" tone="ok" title="The connection works">
          {definitionOf(view).describeTest?.(view, result.version ?? '')}
        </Notice>
      )}
    </>
  );
}

export function DestinationFields({ pipeline }: { pipeline?: PipelineSummary }): ReactNode {
  const { control, getValues, setValue, clearErrors } = useFormContext<PipelineValues>();
  const [type, connection, destinations, removedSecrets, purpose] = useWatch({
    control,
    name: ['destinationType', 'connection', 'destinations', 'removedSecrets', 'purpose'],
  });
  const storedType = pipeline?.destination.type ?? null;
  const values = { destinationType: type, connection, destinations, removedSecrets, storedType };
  const definition = definitionOf({ type });
  const stored = pipeline?.destination.type === type ? pipeline.destination : undefined;
  const fields = Object.entries(definition.fields)
    .filter(([, field]) => !(field.isSchemaPrefix && isMove({ purpose, destinationType: type })))
    .map(([name, field]) => (
      <DefinedField key={`${type}.${name}`} name={name} field={field} values={values} stored={stored} />
    ));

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
      {pipeline?.purpose !== 'move' && (
        <RadioGroup
          label="Destination type"
          value={type}
          onValueChange={choose}
          options={OPTIONS}
          className="sm:grid sm:auto-cols-fr sm:grid-flow-col sm:divide-x sm:divide-y-0"
        />
      )}
      {!pipeline && type === 'postgres' && <PurposeField />}
      {definition.hasPostgresConnection && <PostgresConnection values={values} pipeline={pipeline} />}
      {definition.formLayout === 'grid' ? (
        <div className="grid grid-cols-1 items-start gap-4 sm:grid-cols-2">{fields}</div>
      ) : (
        fields
      )}
      {definition.describeTest && <DestinationTest values={values} pipeline={pipeline} />}
    </div>
  );
}
