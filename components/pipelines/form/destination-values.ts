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
import { formatAddress } from '@/lib/model/format';
import {
  definitionOf,
  DESTINATION_TYPES,
  formatDestination,
  hasPostgresConnection,
  schemaPrefixOf,
  shortNameOf,
  type DestinationRequest,
  type DestinationType,
  type DestinationView,
} from '@/lib/model/pipelines/destinations-api';
import { areAmong } from '@/lib/model/sources/connection-hosts';

const MB = 1024 ** 2;

/** The fields of every type are kept, so that trying another loses nothing. Only the chosen type's are checked. */
export const DESTINATION_SHAPE = {
  destinationType: z.enum(DESTINATION_TYPES),
  connection: z.custom<ConnectionValues>(),
  /** The text of each field, by type and name. */
  destinations: z.custom<Record<DestinationType, Record<string, string>>>(),
  /** The stored secrets that are to be removed, by name. */
  removedSecrets: z.array(z.string()),
  /** The type of the destination that is being edited, whose secrets may be left blank. */
  storedType: z.enum(DESTINATION_TYPES).nullable(),
};
export type DestinationValues = z.infer<z.ZodObject<typeof DESTINATION_SHAPE>>;
export const DESTINATION_FIELDS = Object.keys(DESTINATION_SHAPE) as (keyof DestinationValues)[];

const megabytesSchema = z
  .string()
  .trim()
  .regex(/^\d+(\.\d+)?$/, 'Enter a number, without commas or its unit.')
  .transform((text): unknown => Math.round(Number(text) * MB));

/** Applies the server's own rule to a field of the chosen type. */
export function parseField(values: DestinationValues, name: string): z.ZodSafeParseResult<unknown> {
  const { destinationType: type } = values;
  const { fields, requestSchema } = definitionOf({ type });
  const rule = requestSchema.shape[name] as z.ZodType;
  return (fields[name]?.isSize ? megabytesSchema.pipe(rule) : rule).safeParse(values.destinations[type][name]);
}

export function checkDestination(values: DestinationValues, context: z.RefinementCtx): void {
  const { destinationType: type } = values;
  const definition = definitionOf({ type });
  const report = (at: string[], { error }: z.ZodSafeParseResult<unknown>): void => {
    for (const { path, message } of error?.issues ?? [])
      context.addIssue({ code: 'custom', path: [...at, ...path], message });
  };
  if (definition.hasPostgresConnection) report(['connection'], connectionValuesSchema.safeParse(values.connection));
  for (const [name, { secret }] of Object.entries(definition.fields)) {
    const mayBeBlank = secret && (!secret.isRequired || values.storedType === type);
    if (!mayBeBlank || values.destinations[type][name]) report(['destinations', type, name], parseField(values, name));
  }
}

function initialTexts(type: DestinationType, stored?: DestinationView): Record<string, string> {
  const known: Record<string, unknown> = stored?.type === type ? stored : {};
  const texts = Object.entries(definitionOf({ type }).fields).map(([name, field]) => {
    // A declared field is a text or a number. The list of other hosts is not one of them.
    const value = (known[name] as string | number | undefined) ?? field.default ?? field.suggestion ?? '';
    return [name, String(field.isSize ? Number(value) / MB : value)] as const;
  });
  return Object.fromEntries(texts);
}

export function destinationValues(stored?: DestinationView): DestinationValues {
  const texts = DESTINATION_TYPES.map((type) => [type, initialTexts(type, stored)]);
  return {
    destinationType: stored?.type ?? (DESTINATION_TYPES[0] as DestinationType),
    connection: connectionValues(stored && hasPostgresConnection(stored) ? stored : undefined),
    destinations: Object.fromEntries(texts) as DestinationValues['destinations'],
    removedSecrets: [],
    storedType: stored?.type ?? null,
  };
}

/** A blank secret is left out, which keeps a stored one. A secret is sent as typed: it may end in a space. */
function fieldsRequest(values: DestinationValues): DestinationRequest {
  const { destinationType: type } = values;
  const request: Record<string, unknown> = { type };
  for (const [name, { isSize, secret }] of Object.entries(definitionOf({ type }).fields)) {
    const text = values.destinations[type][name] ?? '';
    if (!secret) request[name] = isSize ? parseField(values, name).data : text.trim();
    else if (text !== '' || values.removedSecrets.includes(name)) request[name] = text;
  }
  return request as DestinationRequest;
}

export function destinationRequest(values: DestinationValues): DestinationRequest {
  const request = fieldsRequest(values);
  return { ...request, ...(definitionOf(request).hasPostgresConnection && connectionRequest(values.connection)) };
}

/** Undefined where nothing was touched, so that changing a setting needs no working destination. */
export function destinationChange(values: DestinationValues, stored: DestinationView): DestinationRequest | undefined {
  const request = destinationRequest(values);
  if (JSON.stringify(request) === JSON.stringify(destinationRequest(destinationValues(stored)))) return undefined;
  const keepsConnection = hasPostgresConnection(stored) && !isConnectionChanged(values.connection, stored);
  return keepsConnection && request.type === stored.type ? fieldsRequest(values) : request;
}

/** The fields of text as the server would tidy them. Undefined while one of them is not valid. */
export function tidyView(values: DestinationValues): DestinationView | undefined {
  const { destinationType: type } = values;
  const parsed = Object.entries(definitionOf({ type }).fields)
    .filter(([, { isSize, secret }]) => !isSize && !secret)
    .map(([name]) => [name, parseField(values, name).data] as const);
  if (parsed.some(([, value]) => value === undefined)) return undefined;
  return { type, ...Object.fromEntries(parsed) } as DestinationView;
}

/** Where the values point. Undefined while they cannot be read. */
export function placeOf(values: DestinationValues): { address: string; name: string } | undefined {
  if (definitionOf({ type: values.destinationType }).hasPostgresConnection) {
    const address = addressOf(values.connection);
    return address ? { address: formatAddress(address), name: shortName(address) } : undefined;
  }
  const view = tidyView(values);
  return view && { address: formatDestination(view), name: shortNameOf(view) };
}

export function isElsewhere(values: DestinationValues, stored: DestinationView): boolean {
  if (values.destinationType !== stored.type) return true;
  if (schemaPrefixOf(fieldsRequest(values)) !== schemaPrefixOf(stored)) return true;
  const address = hasPostgresConnection(stored) && addressOf(values.connection);
  // Hosts that are added, reordered or taken away belong to the same cluster.
  if (address && address.database === stored.database && (areAmong(stored, address) || areAmong(address, stored)))
    return false;
  const place = placeOf(values);
  return place !== undefined && place.address !== formatDestination(stored);
}
