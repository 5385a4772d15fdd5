import { z } from 'zod';
import { MAX_TABLES, OPERATIONS } from '../api/requests';
import { checkSchema, publicationSchema } from '../sources/api';
import { identifier } from '../sources/connection-request';
import { tableNameSchema } from '../tables/table-name';
import { tidyRowFilter } from './row-filter';

const MAX_COLUMNS = 1600;

const publishedTableSchema = tableNameSchema
  .extend({
    columns: z.array(z.string().min(1).max(63)).min(1, 'Choose at least one column.').max(MAX_COLUMNS).optional(),
    rowFilter: z.string().max(10_000, 'Use at most 10,000 characters.').overwrite(tidyRowFilter).optional(),
  })
  // A misspelt rule must not publish the whole table.
  .strict();
/** Without `columns` or `rowFilter`, all of them are published. */
export type PublishedTable = z.infer<typeof publishedTableSchema>;

const tablesSchema = z.array(publishedTableSchema).max(MAX_TABLES);

/** What it leaves out stays as it is. `tables` replaces the tables that the publication lists. */
const changeSchema = z.strictObject({
  tables: tablesSchema.optional(),
  operations: z.array(z.enum(OPERATIONS)).min(1, 'Choose at least one operation.').max(OPERATIONS.length).optional(),
  viaPartitionRoot: z.boolean().optional(),
});

export const updatePublicationSchema = changeSchema.extend({
  reviewedSql: z.string().optional().describe("A preview's. The change is refused if it now comes to other SQL."),
});
export type UpdatePublicationRequest = z.infer<typeof updatePublicationSchema>;

export const publicationNameSchema = identifier("publication's name");

export const createPublicationSchema = changeSchema.extend({
  name: publicationNameSchema,
  tables: tablesSchema.min(1, 'Choose at least one table.'),
});
export type CreatePublicationRequest = z.infer<typeof createPublicationSchema>;

export const previewPublicationSchema = changeSchema.extend({
  name: publicationNameSchema,
  action: z.enum(['create', 'update']),
});
export type PreviewPublicationRequest = z.infer<typeof previewPublicationSchema>;

export const columnsQuerySchema = z.object({ schema: z.string().max(63), table: z.string().max(63) });

export const publicationDefinitionSchema = z
  .object({
    ...publicationSchema.omit({ tables: true }).shape,
    viaPartitionRoot: z.boolean(),
    schemas: z.array(z.string()).describe('Published whole, with their future tables.'),
    tables: z.array(publishedTableSchema),
  })
  .meta({
    id: 'PublicationDefinition',
    description: 'A publication as it was declared, where `Publication` has the tables that this comes to.',
  });
export type PublicationDefinition = z.infer<typeof publicationDefinitionSchema>;

export const publicationCheckSchema = z
  .object({
    ...checkSchema.shape,
    at: z
      .object({ table: tableNameSchema, field: z.enum(['columns', 'rowFilter']) })
      .optional()
      .describe('The rule that it is about.'),
  })
  .meta({ id: 'PublicationCheck' });
export type PublicationCheck = z.infer<typeof publicationCheckSchema>;

export const publicationPreviewSchema = z
  .object({
    sql: z.string().describe('Empty where nothing would change, or a check blocks.'),
    mayRun: z
      .boolean()
      .describe("False where Tailrace's role lacks the right, so that an administrator has to run it."),
    checks: z.array(publicationCheckSchema),
  })
  .meta({ id: 'PublicationPreview' });
export type PublicationPreview = z.infer<typeof publicationPreviewSchema>;

export const sourceColumnSchema = z
  .object({
    name: z.string(),
    type: z.string(),
    isGenerated: z.boolean(),
    isIdentity: z.boolean().describe('Part of the key by which updates and deletes are published.'),
  })
  .meta({ id: 'SourceColumn' });
export type SourceColumn = z.infer<typeof sourceColumnSchema>;
