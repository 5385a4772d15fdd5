import { z } from 'zod';
import { formatBytes } from '@/lib/model/format';
import { unquote } from '@/lib/model/pasted-text';
import {
  restartByDifference,
  USE_ANOTHER_DATABASE,
  withCode,
  type Definition,
} from '@/lib/model/pipelines/destination-definition';

const MIB = 1024 ** 2;

export interface DuckdbSettings {
  type: 'duckdb';
  /** The file's name, less its extension. */
  database: string;
  /** Intake pauses while this much awaits the cascade. */
  maxStagedBytes: number;
  /** The data folder of the process that is given these settings. */
  dataDir: string;
}

const viewSchema = z
  .object({
    type: z.literal('duckdb'),
    database: z.string(),
    maxStagedBytes: z.number(),
    path: z.string().describe('On the runner that has the file.'),
  })
  .meta({ id: 'DuckdbView' });

/** In lower case, as some file systems would take two spellings for one file. */
const nameSchema = z
  .string()
  .overwrite((text) =>
    unquote(text)
      .toLowerCase()
      .replace(/\.duckdb$/, ''),
  )
  .min(1, { error: 'Enter a name for the database.', abort: true })
  .max(63, 'Use at most 63 characters.')
  .regex(/^[^/\\]*$/, { error: "Enter a name, not a path. The file is kept in Tailrace's data folder.", abort: true })
  .regex(/^[a-z0-9_][a-z0-9_-]*$/, 'Use only letters, digits, underscores and hyphens, and no hyphen first.')
  .refine((name) => !['main', 'temp', 'system', 'memory'].includes(name), 'DuckDB keeps that name for itself.');

const maxStagedBytesSchema = z
  .int()
  .min(MIB, 'Allow at least 1 MB.')
  .max(1024 * 1024 * MIB, 'Allow at most 1,024 GB.');

const requestSchema = z.strictObject({
  type: z.literal('duckdb'),
  database: nameSchema.optional(),
  maxStagedBytes: maxStagedBytesSchema.optional(),
});

export function pathInDataDir(database: string): string {
  return `duckdb/${database}.duckdb`;
}

export const duckdb: Definition<DuckdbSettings, typeof viewSchema, typeof requestSchema> = {
  type: 'duckdb',
  name: 'DuckDB',
  summary: 'A file for analytics, no server.',
  viewSchema,
  requestSchema,
  fields: {
    database: {
      label: 'Database name',
      help: (name) =>
        name
          ? withCode`The file is ${pathInDataDir(name)} in Tailrace’s data folder.`
          : 'The file is made in Tailrace’s data folder. Several pipelines can share one.',
      placeholder: 'analytics',
    },
    maxStagedBytes: {
      label: 'Limit on staged changes',
      help: () =>
        'Changes wait on disk while someone has the file open. Past this, intake pauses and the source keeps WAL.',
      default: 1024 * MIB,
      isSize: true,
    },
  },
  formLayout: 'rows',
  // A column store takes a few large writes far better than many small ones.
  defaults: { batchWaitMs: 1000 },
  hasCascade: true,
  // Opened read-only, the file is not taken from other readers.
  file: { nameField: 'database', pathInDataDir, openCommand: 'duckdb -readonly' },
  shortName: ({ database }) => database,
  formatAddress: ({ database }) => `${database}.duckdb`,
  placeTable: (_, { schema, name }) => ({ schema, name }),
  details: ({ database, path, maxStagedBytes }) => ({
    Database: withCode`${database}`,
    File: withCode`${path}`,
    'Limit on staged changes': formatBytes(maxStagedBytes),
  }),
  restart: restartByDifference('Your own columns, views and indexes stay.'),
  advice: USE_ANOTHER_DATABASE,
};
