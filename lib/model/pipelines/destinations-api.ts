import { z } from 'zod';
import { connectionAddressSchema } from '../api/parts';
import { formatAddress } from '../format';
import { unquote } from '../pasted-text';
import { DEFAULT_SETTINGS, type Settings } from './settings';

const MIB = 1024 ** 2;
export const DEFAULT_MAX_STAGED_BYTES = 1024 * MIB;

const postgresViewSchema = z
  .object({
    ...connectionAddressSchema.shape,
    type: z.literal('postgres'),
    schemaPrefix: z.string(),
  })
  .meta({ id: 'PostgresView' });

const duckdbViewSchema = z
  .object({
    type: z.literal('duckdb'),
    database: z.string(),
    maxStagedBytes: z.number(),
    path: z.string().describe('On the runner that has the file.'),
  })
  .meta({ id: 'DuckdbView' });

const clickhouseViewSchema = z
  .object({
    type: z.literal('clickhouse'),
    url: z.string(),
    user: z.string(),
    database: z.string(),
  })
  .meta({ id: 'ClickhouseView' });

/** A destination without its secrets. */
export const destinationViewSchema = z.discriminatedUnion('type', [
  postgresViewSchema,
  duckdbViewSchema,
  clickhouseViewSchema,
]);
export type DestinationView = z.infer<typeof destinationViewSchema>;
export type DestinationType = DestinationView['type'];

export const destinationTestResultSchema = z
  .object({
    version: z.string().nullable().describe('Null for Postgres, of which a connection test tells more.'),
  })
  .meta({ id: 'DestinationTest' });
export type DestinationTest = z.infer<typeof destinationTestResultSchema>;

export const DESTINATION_NAMES: Record<DestinationType, string> = {
  postgres: 'Postgres',
  duckdb: 'DuckDB',
  clickhouse: 'ClickHouse',
};

/** Column stores take a few large writes far better than many small ones. */
export function defaultSettings(type: DestinationType): Settings {
  return type === 'postgres' ? DEFAULT_SETTINGS : { ...DEFAULT_SETTINGS, batchWaitMs: 1000 };
}

export function formatDestination(destination: DestinationView): string {
  if (destination.type === 'postgres') return formatAddress(destination);
  if (destination.type === 'duckdb') return `${destination.database}.duckdb`;
  return `${destination.url.replace(/^https?:\/\//, '')}/${destination.database}`;
}

export function schemaPrefixOf(destination: { type: DestinationType; schemaPrefix?: string }): string {
  return destination.schemaPrefix ?? '';
}

/** In lower case, as some file systems would take two spellings for one file. */
export const duckdbNameSchema = z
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

export const maxStagedBytesSchema = z
  .int()
  .min(MIB, 'Allow at least 1 MB.')
  .max(1024 * 1024 * MIB, 'Allow at most 1,024 GB.');

function urlProblem(text: string): string | undefined {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) {
    return "Enter the address of ClickHouse's HTTP interface, such as https://host:8443 or http://host:8123.";
  }
  const { username, password, pathname, search, hash } = new URL(text);
  if (username || password) return 'Leave the user and password out of the URL. They have fields of their own.';
  return pathname !== '/' || search || hash
    ? 'End the URL after the port. The database has a field of its own.'
    : undefined;
}

export const clickhouseFieldsSchema = z.strictObject({
  url: z
    .string()
    .max(2048)
    .overwrite((text) => (urlProblem(unquote(text)) ? unquote(text) : new URL(unquote(text)).origin))
    .superRefine((text, context) => {
      const message = urlProblem(text);
      if (message) context.addIssue({ code: 'custom', message });
    }),
  user: z.string().overwrite(unquote).min(1, 'Enter the user.').max(255),
  password: z
    .string()
    .max(4096)
    .optional()
    .describe('Empty for none. Left out, a stored one is kept if the URL and the user stay the same.'),
  database: z
    .string()
    .overwrite(unquote)
    .min(1, 'Enter the database.')
    .max(63, 'Use at most 63 characters.')
    .regex(/^[\w-]*$/, 'Use only letters, digits, underscores and hyphens.')
    .refine((name) => !/^(system|information_schema)$/i.test(name), 'ClickHouse keeps that name for itself.'),
});
