import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { PURPOSE_LABELS } from '@/components/moves/purpose-labels';
import { ReadFailure } from '@/components/notices/read-failure';
import { hasRule, PublishedRules } from '@/components/publications/published-rules';
import { summariseRules } from '@/components/rules/rule-labels';
import { Code } from '@/components/ui/code';
import { Detail, DetailList } from '@/components/ui/details';
import { Skeleton } from '@/components/ui/skeleton';
import { publicationDefinitionQuery } from '@/lib/client/publications';
import { sourcesQuery } from '@/lib/client/sources';
import { formatAddress, formatCountOf } from '@/lib/model/format';
import { defaultSettings, DESTINATION_NAMES, schemaPrefixOf } from '@/lib/model/pipelines/destinations-api';
import { isReportingKey, SETTINGS } from '@/lib/model/pipelines/settings';
import type { Preflight } from '@/lib/model/sources/api';
import { destinationRequest, placeOf } from './destination-values';
import { isReportingCopy, type PipelineValues } from './pipeline-values';
import { tidyRules } from './rules-values';
import { advancedSettings, type AdvancedSettings } from './settings-values';

function describeInitialSync({ mode, tables }: PipelineValues['initialSync']): string {
  const selected = formatCountOf(tables.length, 'table');
  return { all: 'All tables', except: `All except ${selected}`, only: `Only ${selected}`, none: 'No tables' }[mode];
}

function ColumnsAndRows({ values }: { values: PipelineValues }): ReactNode {
  const query = useQuery(publicationDefinitionQuery(values.sourceId, values.publication));
  if (!query.data) return query.error ? <ReadFailure query={query} /> : <Skeleton className="h-5 w-40" />;
  const limited = query.data.tables.filter(hasRule);
  if (limited.length === 0) return 'All, with no column list or row filter';
  return (
    <>
      <PublishedRules label="Column lists and row filters" tables={limited} />
      <p className="text-faint mt-2 text-xs">Any other table is published whole.</p>
    </>
  );
}

interface ReviewSummaryProps {
  values: PipelineValues;
  preflight: Preflight | undefined;
}

export function ReviewSummary({ values, preflight }: ReviewSummaryProps): ReactNode {
  const source = useQuery(sourcesQuery()).data?.find(({ id }) => id === values.sourceId);
  const destination = placeOf(values);
  const schemaPrefix = schemaPrefixOf(destinationRequest(values));
  const settings = advancedSettings(values.settings);
  const names = Object.keys(settings) as (keyof AdvancedSettings)[];
  const changedCount = names.filter(
    (name) => !isReportingKey(name) && settings[name] !== defaultSettings(values.destinationType)[name],
  ).length;
  const measured = preflight && preflight.tableCount > 0 ? preflight : undefined;
  return (
    <DetailList className="border-t">
      <Detail label="Source">
        {source?.name} {source && <Code className="text-faint block">{formatAddress(source)}</Code>}
      </Detail>
      <Detail label="Destination">
        {DESTINATION_NAMES[values.destinationType]}
        {destination && <Code className="text-faint block">{destination.address}</Code>}
        {schemaPrefix && (
          <span className="text-faint">
            With the schema prefix <Code>{schemaPrefix}</Code>
          </span>
        )}
      </Detail>
      {values.destinationType === 'postgres' && <Detail label="Purpose">{PURPOSE_LABELS[values.purpose].label}</Detail>}
      <Detail label="Publication">
        <Code>{values.publication}</Code>
        {measured && <span className="text-faint ml-2">{formatCountOf(measured.tableCount, 'table')}</span>}
      </Detail>
      <Detail label="Columns and rows">
        <ColumnsAndRows values={values} />
      </Detail>
      {values.purpose !== 'move' && (
        <>
          <Detail label="Initial sync">{describeInitialSync(values.initialSync)}</Detail>
          <Detail label="Rules">
            {summariseRules(tidyRules(values.rules)) || 'None, so tables arrive as they are'}
          </Detail>
        </>
      )}
      {isReportingCopy(values) && (
        <>
          <Detail label="Indexes">
            {settings.carryIndexes ? 'Carried over from the source' : 'Only each table’s key'}
          </Detail>
          {settings.readerRole && (
            <Detail label={SETTINGS.readerRole.label}>
              <Code>{settings.readerRole}</Code>
            </Detail>
          )}
        </>
      )}
      <Detail label="Advanced settings">
        {changedCount === 0 ? 'Defaults' : `${formatCountOf(changedCount, 'setting')} changed`}
      </Detail>
    </DetailList>
  );
}
