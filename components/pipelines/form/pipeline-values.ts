import { z } from 'zod';
import { nameSchema, type CreatePipelineRequest, type UpdatePipelineRequest } from '@/lib/model/api/requests';
import { purposeSchema } from '@/lib/model/moves/purpose';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { changedSettings, DEFAULT_SETTINGS, isInInitialSync, type InitialSync } from '@/lib/model/pipelines/settings';
import { isSameRules } from '@/lib/model/rules/compare-rules';
import type { Rules } from '@/lib/model/rules/rules';
import { tableNameSchema, type TableName } from '@/lib/model/tables/table-name';
import {
  checkDestination,
  DESTINATION_SHAPE,
  destinationChange,
  destinationRequest,
  destinationValues,
} from './destination-values';
import { tidyRules } from './rules-values';
import { advancedSettings, settingsValues, settingsValuesSchema } from './settings-values';

const shapeSchema = z.object({
  name: nameSchema,
  purpose: purposeSchema,
  sourceId: z.string().min(1, 'Choose a source, or connect a database.'),
  ...DESTINATION_SHAPE,
  publication: z.string().min(1, 'Choose a publication, or create one.'),
  initialSync: z.object({ mode: z.enum(['all', 'except', 'only', 'none']), tables: z.array(tableNameSchema) }),
  rules: z.custom<Rules>(),
  settings: settingsValuesSchema,
});
export type PipelineValues = z.infer<typeof shapeSchema>;

/** Only a Postgres destination is asked for its purpose, and the answer is kept while another type is tried. */
export function isMove({ purpose, destinationType }: Pick<PipelineValues, 'purpose' | 'destinationType'>): boolean {
  return purpose === 'move' && destinationType === 'postgres';
}

export function isReportingCopy(values: Pick<PipelineValues, 'purpose' | 'destinationType'>): boolean {
  return values.destinationType === 'postgres' && !isMove(values);
}

/** The values that count. A move hides some fields, whose values the form keeps, so that trying it loses nothing. */
export function fitToPurpose(typed: PipelineValues): PipelineValues {
  const unused = !isReportingCopy(typed) && !typed.storedType && { carryIndexes: 'false', readerRole: '' };
  const values = { ...typed, settings: { ...typed.settings, ...unused } };
  if (!isMove(values)) return { ...values, purpose: 'report' };
  const { destinations, storedType } = values;
  // An edit has nothing to leave out, and must send only what was touched.
  if (storedType) return values;
  return {
    ...values,
    destinations: { ...destinations, postgres: { ...destinations.postgres, schemaPrefix: '' } },
    initialSync: { mode: 'all', tables: [] },
    rules: {},
  };
}

export const pipelineValuesSchema = shapeSchema.superRefine((typed, context) => {
  const values = fitToPurpose(typed);
  checkDestination(values, context);
  const { mode, tables } = values.initialSync;
  if ((mode === 'except' || mode === 'only') && tables.length === 0) {
    const message = 'Select at least one table, or choose another kind of initial sync.';
    context.addIssue({ code: 'custom', path: ['initialSync', 'tables'], message });
  }
});

export type EditedPipeline = PipelineSummary & { rules: Rules };

export function newPipelineValues(sourceId: string): PipelineValues {
  return {
    name: '',
    purpose: 'report',
    sourceId,
    ...destinationValues(),
    publication: '',
    initialSync: { mode: 'all', tables: [] },
    rules: {},
    settings: settingsValues({ ...DEFAULT_SETTINGS, carryIndexes: true }),
  };
}

const LONGEST_NAME = 100;

function shorten(text: string, room: number): string {
  // A cut may fall within a character of two code units.
  return text.length <= room
    ? text
    : `${text
        .slice(0, room - 1)
        .replace(/\p{Surrogate}$/u, '')
        .trimEnd()}…`;
}

/** Where both ends do not fit, the longer gives way first. */
export function suggestedPipelineName(source: string, destination: string): string {
  const room = LONGEST_NAME - ' to '.length;
  const end = shorten(destination, Math.max(room / 2, room - source.length));
  return `${shorten(source, room - end.length)} to ${end}`;
}

export function pipelineValues({
  name,
  purpose,
  sourceId,
  destination,
  publication,
  rules,
  settings,
}: EditedPipeline): PipelineValues {
  return {
    name,
    purpose,
    sourceId,
    ...destinationValues(destination),
    publication,
    initialSync: { tables: [], ...settings.initialSync },
    rules,
    settings: settingsValues(settings),
  };
}

export function initialSyncOf({ mode, tables }: PipelineValues['initialSync']): InitialSync {
  if (mode === 'all' || mode === 'none') return { mode };
  return { mode, tables: tables.map(({ schema, name }) => ({ schema, name })) };
}

export function tablesLeftOut<Table extends TableName>(
  published: Table[],
  values: PipelineValues['initialSync'],
): Table[] {
  const selection = initialSyncOf(values);
  return published.filter((table) => !isInInitialSync(selection, table));
}

export function pipelineRequest(typed: PipelineValues): CreatePipelineRequest {
  const values = fitToPurpose(typed);
  return {
    name: values.name.trim(),
    purpose: values.purpose,
    sourceId: values.sourceId,
    publication: values.publication,
    destination: destinationRequest(values),
    rules: tidyRules(values.rules),
    settings: { ...advancedSettings(values.settings), initialSync: initialSyncOf(values.initialSync) },
  };
}

/** Leaves out what was not touched, so that a colleague's edit stays, and a setting needs no working destination. */
export function pipelineChange(values: PipelineValues, stored: EditedPipeline): UpdatePipelineRequest {
  const { name, publication, rules = {}, settings = {} } = pipelineRequest(values);
  const changed = changedSettings(stored.settings, settings).map((key) => [key, settings[key]] as const);
  const destination = destinationChange(values, stored.destination);
  return {
    ...(name !== stored.name && { name }),
    ...(changed.length > 0 && { settings: Object.fromEntries(changed) }),
    ...(publication !== stored.publication && { publication }),
    ...(destination && { destination }),
    ...(!isSameRules(rules, tidyRules(stored.rules)) && { rules }),
  };
}
