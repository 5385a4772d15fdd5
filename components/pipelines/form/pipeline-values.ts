import { z } from 'zod';
import { nameSchema, type CreatePipelineRequest, type UpdatePipelineRequest } from '@/lib/model/api/requests';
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

const initialSyncValuesSchema = z
  .object({ mode: z.enum(['all', 'except', 'only', 'none']), tables: z.array(tableNameSchema) })
  .refine(({ mode, tables }) => mode === 'all' || mode === 'none' || tables.length > 0, {
    path: ['tables'],
    error: 'Select at least one table, or choose another kind of initial sync.',
  });

export const pipelineValuesSchema = z
  .object({
    name: nameSchema,
    sourceId: z.string().min(1, 'Choose a source, or connect a database.'),
    ...DESTINATION_SHAPE,
    publication: z.string().min(1, 'Choose a publication, or create one.'),
    initialSync: initialSyncValuesSchema,
    rules: z.custom<Rules>(),
    settings: settingsValuesSchema,
  })
  .superRefine(checkDestination);
export type PipelineValues = z.infer<typeof pipelineValuesSchema>;

export type EditedPipeline = PipelineSummary & { rules: Rules };

export function newPipelineValues(sourceId: string): PipelineValues {
  return {
    name: '',
    sourceId,
    ...destinationValues(),
    publication: '',
    initialSync: { mode: 'all', tables: [] },
    rules: {},
    settings: settingsValues(DEFAULT_SETTINGS),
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
  sourceId,
  destination,
  publication,
  rules,
  settings,
}: EditedPipeline): PipelineValues {
  return {
    name,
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

export function pipelineRequest(values: PipelineValues): CreatePipelineRequest {
  return {
    name: values.name.trim(),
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
