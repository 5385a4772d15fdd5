import { z } from 'zod';
import {
  addressOf,
  connectionRequest,
  connectionValues,
  connectionValuesSchema,
  isConnectionChanged,
  shortName,
  type ConnectionValues,
} from '@/components/sources/connection-values';
import { schemaPrefixSchema, type DestinationRequest } from '@/lib/model/api/requests';
import {
  clickhouseFieldsSchema,
  DEFAULT_MAX_STAGED_BYTES,
  duckdbNameSchema,
  formatDestination,
  maxStagedBytesSchema,
  type DestinationType,
  type DestinationView,
} from '@/lib/model/pipelines/destinations-api';

const MB = 1024 ** 2;

/** The fields of every type are kept, so that trying another loses nothing. Only the chosen type's are checked. */
export const DESTINATION_SHAPE = {
  destinationType: z.enum(['postgres', 'duckdb', 'clickhouse']),
  connection: z.custom<ConnectionValues>(),
  schemaPrefix: z.string(),
  duckdb: z.object({ database: z.string(), maxStagedMb: z.string() }),
  clickhouse: z.object({
    url: z.string(),
    user: z.string(),
    password: z.string(),
    removesPassword: z.boolean(),
    database: z.string(),
  }),
};
export type DestinationValues = z.infer<z.ZodObject<typeof DESTINATION_SHAPE>>;
export const DESTINATION_FIELDS = Object.keys(DESTINATION_SHAPE) as (keyof DestinationValues)[];

const stagedMbSchema = z
  .string()
  .trim()
  .regex(/^\d+(\.\d+)?$/, 'Enter a number, without commas or its unit.')
  .transform((text) => Math.round(Number(text) * MB))
  .pipe(maxStagedBytesSchema);

const clickhouseValuesSchema = z.object(clickhouseFieldsSchema.shape);

const CHECKS: Record<DestinationType, z.ZodType> = {
  postgres: z.object({ connection: connectionValuesSchema, schemaPrefix: schemaPrefixSchema }),
  duckdb: z.object({ duckdb: z.object({ database: duckdbNameSchema, maxStagedMb: stagedMbSchema }) }),
  clickhouse: z.object({ clickhouse: clickhouseValuesSchema }),
};

export function checkDestination(values: DestinationValues, context: z.RefinementCtx): void {
  for (const { path, message } of CHECKS[values.destinationType].safeParse(values).error?.issues ?? []) {
    context.addIssue({ code: 'custom', path, message });
  }
}

export function destinationValues(stored?: DestinationView): DestinationValues {
  const postgres = stored?.type === 'postgres' ? stored : undefined;
  const { database, maxStagedBytes } =
    stored?.type === 'duckdb' ? stored : { database: '', maxStagedBytes: DEFAULT_MAX_STAGED_BYTES };
  const clickhouse = stored?.type === 'clickhouse' ? stored : { url: '', user: 'default', database: '' };
  return {
    destinationType: stored?.type ?? 'postgres',
    connection: connectionValues(postgres),
    schemaPrefix: postgres?.schemaPrefix ?? '',
    duckdb: { database, maxStagedMb: String(maxStagedBytes / MB) },
    clickhouse: {
      url: clickhouse.url,
      user: clickhouse.user,
      password: '',
      removesPassword: false,
      database: clickhouse.database,
    },
  };
}

/** A blank password is left out, which keeps a stored one, unless that is to be removed. */
export function destinationRequest(values: DestinationValues): DestinationRequest {
  const { destinationType: type, duckdb } = values;
  if (type === 'postgres')
    return { type, ...connectionRequest(values.connection), schemaPrefix: values.schemaPrefix.trim() };
  if (type === 'duckdb')
    return { type, database: duckdb.database, maxStagedBytes: stagedMbSchema.safeParse(duckdb.maxStagedMb).data };
  const { password, removesPassword, ...clickhouse } = values.clickhouse;
  return { type, ...clickhouse, ...((password !== '' || removesPassword) && { password }) };
}

/** Undefined where nothing was touched, so that changing a setting needs no working destination. */
export function destinationChange(values: DestinationValues, stored: DestinationView): DestinationRequest | undefined {
  const request = destinationRequest(values);
  if (JSON.stringify(request) === JSON.stringify(destinationRequest(destinationValues(stored)))) return undefined;
  const keepsConnection =
    request.type === 'postgres' && stored.type === 'postgres' && !isConnectionChanged(values.connection, stored);
  return keepsConnection ? { type: 'postgres', schemaPrefix: request.schemaPrefix } : request;
}

/** Where the values point, as the server would tidy them. Undefined while they cannot be read. */
export function placeOf(values: DestinationValues): { address: string; name: string } | undefined {
  const { destinationType: type } = values;
  if (type === 'postgres') {
    const address = addressOf(values.connection);
    return address
      ? { address: formatDestination({ type, schemaPrefix: '', ...address }), name: shortName(address) }
      : undefined;
  }
  if (type === 'duckdb') {
    const name = duckdbNameSchema.safeParse(values.duckdb.database).data;
    return name === undefined ? undefined : { address: `${name}.duckdb`, name };
  }
  const fields = clickhouseValuesSchema.safeParse(values.clickhouse).data;
  return fields && { address: formatDestination({ type, ...fields }), name: fields.database };
}

export function isElsewhere(values: DestinationValues, stored: DestinationView): boolean {
  if (values.destinationType !== stored.type) return true;
  if (stored.type === 'postgres' && values.schemaPrefix.trim() !== stored.schemaPrefix) return true;
  const place = placeOf(values);
  return place !== undefined && place.address !== formatDestination(stored);
}
