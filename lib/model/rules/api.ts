import { z } from 'zod';
import { DESTINATION_TYPES, type DestinationType } from '../pipelines/destinations-api';
import { checkSchema } from '../sources/api';
import { identifier } from '../sources/connection-request';
import { tableNameSchema } from '../tables/table-name';
import {
  appliedRulesSchema,
  deliveredNameSchema,
  keepSchema,
  MASKS,
  MOST_COLUMNS,
  oneOfWords,
  rulesSchema,
} from './rules';

const columnNameSchema = tableNameSchema.shape.name;
const idSchema = z.string().trim().min(1).max(64);

/** What it leaves out stays as it is, so a page that is out of date cannot take a mask away by accident. */
export const ruleChangeSchema = z.strictObject({
  as: deliveredNameSchema.nullable().optional().describe('Null takes the name away.'),
  masks: z
    .record(columnNameSchema, oneOfWords([...MASKS, 'none']))
    .optional()
    .describe("By the columns' present names. `none` takes a mask away."),
  asText: z.record(columnNameSchema, z.boolean()).optional(),
  keep: keepSchema.optional(),
});
export type RuleChange = z.infer<typeof ruleChangeSchema>;

export const changeTableRuleSchema = z.strictObject({
  ...tableNameSchema.shape,
  ...ruleChangeSchema.shape,
  replaceExistingTables: z
    .array(tableNameSchema)
    .max(2)
    .optional()
    .describe('Agrees to replace the rows of the tables in the check `destination_tables_exist`.'),
});
export type ChangeTableRuleRequest = z.infer<typeof changeTableRuleSchema>;

export const acceptColumnsSchema = z.strictObject({
  ...tableNameSchema.shape,
  columns: z.array(columnNameSchema).min(1, 'Choose at least one column.').max(MOST_COLUMNS),
});
export type AcceptColumnsRequest = z.infer<typeof acceptColumnsSchema>;

export const savedTableRuleSchema = z
  .object({
    rules: appliedRulesSchema.nullable().describe('Null if no rule touches the table.'),
    checks: z.array(checkSchema).describe('Warnings about the change.'),
  })
  .meta({ id: 'SavedTableRule' });
export type SavedTableRule = z.infer<typeof savedTableRuleSchema>;

export const rulePreviewRequestSchema = z.strictObject({
  sourceId: idSchema,
  publication: identifier("publication's name"),
  destination: z
    .strictObject({
      type: z.enum(DESTINATION_TYPES as [DestinationType]),
      schemaPrefix: z.string().trim().max(63).optional(),
      database: z.string().trim().max(255).optional(),
    })
    .describe('Only what decides names and types. Nothing connects to it.'),
  pipelineId: idSchema.optional().describe('The pipeline that is being edited.'),
  rules: rulesSchema.optional().describe("Left out, they are the pipeline's."),
  table: tableNameSchema.optional().describe('Only this table, in place of a page.'),
  change: ruleChangeSchema.optional().describe("A change to that table's rule, on top of `rules`."),
  search: z.string().max(200).optional(),
  offset: z.number().int().min(0).optional(),
  limit: z.number().int().min(0).max(200).optional().describe('The default is 50.'),
});
export type RulePreviewRequest = z.infer<typeof rulePreviewRequestSchema>;

const typedColumnSchema = z.object({ name: z.string(), type: z.string() });

const previewedTableSchema = z.object({
  ...tableNameSchema.shape,
  rules: appliedRulesSchema.nullable(),
  destinationName: tableNameSchema,
  historyName: tableNameSchema.nullable(),
  columns: z
    .array(
      typedColumnSchema.extend({
        isKey: z.boolean(),
        listedAs: z.string().nullable().describe('The name under which a rule lists it, which differs after a rename.'),
        destinationType: z.string().nullable().describe('Null while it is held back.'),
        suggestedMask: z.enum(MASKS).nullable().describe('Going by its name.'),
      }),
    )
    .describe('Those that the source publishes.'),
  addedColumns: z.array(typedColumnSchema).describe('What Tailrace adds to the table.'),
  historyColumns: z.array(typedColumnSchema).describe("What its history has besides the table's columns."),
  checks: z.array(checkSchema).describe('Those that concern this table.'),
});
export type PreviewedTable = z.infer<typeof previewedTableSchema>;

export const ruleEffectsSchema = z.object({
  copied: z.array(tableNameSchema).describe('Tables that are copied or repaired.'),
  renamed: z.array(tableNameSchema).describe('Tables that are renamed in place at the destination.'),
  erased: z.array(tableNameSchema).describe('Tables that lose the deleted rows which they have kept.'),
});
export type RuleEffects = z.infer<typeof ruleEffectsSchema>;

export const rulePreviewSchema = z
  .object({
    tables: z.array(previewedTableSchema).describe('By name.'),
    total: z.number().describe('How many tables match.'),
    schemas: z.array(z.string()).describe("All of the publication's."),
    ruled: z
      .array(tableNameSchema.extend({ rules: appliedRulesSchema }))
      .describe('Every table to which one of `rules.tables` applies, or that has a column held back.'),
    changedRules: rulesSchema.optional().describe('All of the rules with `change` made, where one is given.'),
    suggestions: z
      .array(tableNameSchema.extend({ masks: z.record(z.string(), z.enum(MASKS)) }))
      .describe('For the columns that have no mask yet, in all tables that match and not only this page.'),
    checks: z.array(checkSchema).describe('About all of the rules. Only preflight looks at the destination.'),
    effects: ruleEffectsSchema.describe('Of saving the rules. Empty for a pipeline that has never run.'),
  })
  .meta({ id: 'RulePreview' });
export type RulePreview = z.infer<typeof rulePreviewSchema>;
