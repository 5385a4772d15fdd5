import { z } from 'zod';
import { tidyRowFilter } from '../row-filter';
import { tableNameSchema, type TableName } from '../table-name';
import { identifier, MAX_TABLES, OPERATIONS } from './requests';
import type { Check, Publication } from './source';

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
export const updatePublicationSchema = z.strictObject({
  tables: tablesSchema.optional(),
  operations: z.array(z.enum(OPERATIONS)).min(1, 'Choose at least one operation.').max(OPERATIONS.length).optional(),
  viaPartitionRoot: z.boolean().optional(),
});
export type UpdatePublicationRequest = z.infer<typeof updatePublicationSchema>;

export const publicationNameSchema = identifier("publication's name");

export const createPublicationSchema = updatePublicationSchema.extend({
  name: publicationNameSchema,
  tables: tablesSchema.min(1, 'Choose at least one table.'),
});
export type CreatePublicationRequest = z.infer<typeof createPublicationSchema>;

export const previewPublicationSchema = updatePublicationSchema.extend({
  name: publicationNameSchema,
  action: z.enum(['create', 'update']),
});
export type PreviewPublicationRequest = z.infer<typeof previewPublicationSchema>;

export const columnsQuerySchema = z.object({ schema: z.string().max(63), table: z.string().max(63) });

/** A publication as it was declared, where `Publication` has the tables that this comes to. */
export interface PublicationDefinition<Table = PublishedTable> extends Omit<Publication, 'tables'> {
  viaPartitionRoot: boolean;
  /** Published whole, with their future tables. */
  schemas: string[];
  tables: Table[];
}

export interface PublicationPreview {
  /** Empty where nothing would change, or a check blocks. */
  sql: string;
  /** False where Tailrace's role lacks the right, so that an administrator has to run it. */
  mayRun: boolean;
  checks: PublicationCheck[];
}

export interface PublicationCheck extends Check {
  /** The rule that it is about. */
  at?: { table: TableName; field: 'columns' | 'rowFilter' };
}

export interface SourceColumn {
  name: string;
  type: string;
  isGenerated: boolean;
  /** Part of the key by which updates and deletes are published. */
  isIdentity: boolean;
}
