import { z } from 'zod';
import { formatAddress } from '@/lib/model/format';
import { restartByDifference, withCode, type Definition } from '@/lib/model/pipelines/destination-definition';
import { connectionAddressSchema, type ConnectionSettings } from '@/lib/model/sources/connection';
import { atMostOneForm, connectionShape, ONE_FORM } from '@/lib/model/sources/connection-request';
import type { TableName } from '@/lib/model/tables/table-name';

export interface PostgresSettings {
  type: 'postgres';
  connection: ConnectionSettings;
  /** Put before each schema's name, so that several sources can share one database. Empty for none. */
  schemaPrefix: string;
}

const viewSchema = z
  .object({
    ...connectionAddressSchema.shape,
    type: z.literal('postgres'),
    schemaPrefix: z.string(),
  })
  .meta({ id: 'PostgresView' });

const schemaPrefixSchema = z
  .string()
  .trim()
  .max(32, 'Use at most 32 characters.')
  .regex(/^\w*$/, 'Use only letters, digits and underscores.')
  .refine((prefix) => !prefix.startsWith('pg_'), 'Postgres keeps names that begin with pg_ for itself.');

const requestSchema = z
  .strictObject({ type: z.literal('postgres'), ...connectionShape, schemaPrefix: schemaPrefixSchema.optional() })
  .refine(atMostOneForm, ONE_FORM);

export function destinationName(schemaPrefix: string, { schema, name }: TableName): TableName {
  return { schema: schemaPrefix + schema, name };
}

export const postgres: Definition<PostgresSettings, typeof viewSchema, typeof requestSchema> = {
  type: 'postgres',
  name: 'Postgres',
  summary: 'Another Postgres database.',
  viewSchema,
  requestSchema,
  fields: {
    schemaPrefix: {
      label: 'Schema prefix',
      help: (prefix) =>
        prefix
          ? withCode`Tables of the schema ${'public'} go to ${`${prefix}public`}.`
          : 'Put before each schema’s name, so that several sources can share one destination.',
      placeholder: 'None',
      default: '',
      isSchemaPrefix: true,
    },
  },
  formLayout: 'rows',
  defaults: {},
  hasPostgresConnection: true,
  shortName: ({ database }) => database,
  formatAddress,
  placeTable: ({ schemaPrefix }, table) => destinationName(schemaPrefix, table),
  details: (destination) => ({
    Address: withCode`${formatAddress(destination)}`,
    User: withCode`${destination.user}`,
    'SSL mode': withCode`${destination.sslMode}`,
    'Schema prefix': destination.schemaPrefix ? withCode`${destination.schemaPrefix}` : null,
  }),
  restart: restartByDifference('Your own columns, views, grants and indexes stay.'),
  advice: {
    room: 'a schema prefix',
    fedByKnownPipeline:
      'Give this pipeline a schema prefix, delete the other one, or take the tables out of its publication while it runs.',
    fedByUnknownPipeline:
      'Give this pipeline a schema prefix. If the other one no longer exists, run this at the destination instead.',
  },
};
