import { z } from 'zod';
import { SSL_MODES, type ConnectionAddress } from '@/lib/model/sources/connection';
import {
  caCertificateSchema,
  connectionFieldsSchema,
  connectionStringSchema,
  type ConnectionRequest,
} from '@/lib/model/sources/connection-request';
import { normalizeHost, parseConnectionString } from '@/lib/model/sources/connection-string';

const DEFAULT_PORT = 5432;

const shape = z.object({
  mode: z.enum(['string', 'fields']),
  connectionString: z.string(),
  host: z.string(),
  port: z.string(),
  database: z.string(),
  user: z.string(),
  password: z.string(),
  sslMode: z.enum(SSL_MODES),
  caCertificate: z.string(),
  removesCaCertificate: z.boolean(),
});

/** Both ways of giving a connection are kept, so that switching between them loses nothing. */
export type ConnectionValues = z.infer<typeof shape>;

function portOf({ port }: ConnectionValues): number {
  if (port.trim() === '') return DEFAULT_PORT;
  return /^\d+$/.test(port.trim()) ? Number(port) : NaN;
}

/** The server's own rules, applied to the way of connecting that is chosen. */
export const connectionValuesSchema = shape.superRefine((values, context) => {
  const { connectionString, connection } = connectionRequest(values);
  const { error } = connection
    ? connectionFieldsSchema.safeParse(connection)
    : z.object({ connectionString: connectionStringSchema }).safeParse({ connectionString });
  const certificate = z.object({ caCertificate: caCertificateSchema }).safeParse(values);
  for (const { path, message } of [...(error?.issues ?? []), ...(certificate.error?.issues ?? [])]) {
    context.addIssue({ code: 'custom', path, message });
  }
});

export function connectionValues(stored?: ConnectionAddress): ConnectionValues {
  return {
    mode: stored ? 'fields' : 'string',
    connectionString: '',
    host: stored?.host ?? '',
    port: String(stored?.port ?? DEFAULT_PORT),
    database: stored?.database ?? '',
    user: stored?.user ?? '',
    password: '',
    sslMode: stored?.sslMode ?? 'prefer',
    caCertificate: '',
    removesCaCertificate: false,
  };
}

/** A blank secret is left out, which keeps a stored one. A password is sent as typed: it may end in a space. */
export function connectionRequest(values: ConnectionValues): ConnectionRequest {
  const caCertificate = values.caCertificate.trim();
  const authority = (caCertificate !== '' || values.removesCaCertificate) && { caCertificate };
  if (values.mode === 'string') return { connectionString: values.connectionString.trim(), ...authority };
  return {
    ...authority,
    connection: {
      host: values.host.trim(),
      port: portOf(values),
      database: values.database.trim(),
      user: values.user.trim(),
      sslMode: values.sslMode,
      ...(values.password !== '' && { password: values.password }),
    },
  };
}

/** A stored password is never sent to another server. */
export function isSameServer(address: ConnectionAddress | null, stored: ConnectionAddress): boolean {
  return address?.host === stored.host && address.port === stored.port;
}

export function isConnectionChanged(values: ConnectionValues, stored: ConnectionAddress): boolean {
  return JSON.stringify(connectionRequest(values)) !== JSON.stringify(connectionRequest(connectionValues(stored)));
}

/** Where the values point; null while a pasted string cannot be read. */
export function addressOf(values: ConnectionValues): ConnectionAddress | null {
  if (values.mode === 'fields') {
    const { host, database, user, sslMode } = values;
    return { host: normalizeHost(host), port: portOf(values), database: database.trim(), user: user.trim(), sslMode };
  }
  const parsed = parseConnectionString(values.connectionString, { hasCaCertificate: true });
  return parsed.ok ? parsed.connection : null;
}

export function namesCertificateFile(values: ConnectionValues): boolean {
  return values.mode === 'string' && addressOf(values) !== null && !parseConnectionString(values.connectionString).ok;
}

/** Spreads a pasted string over the fields, unless it holds something that no field can. */
export function asFields(values: ConnectionValues): ConnectionValues {
  const parsed = parseConnectionString(values.connectionString, { hasCaCertificate: true });
  if (!parsed.ok || parsed.connection.options || parsed.connection.requiresChannelBinding)
    return { ...values, mode: 'fields' };
  const { connectionString, caCertificate, removesCaCertificate } = values;
  return {
    ...connectionValues(parsed.connection),
    password: parsed.connection.password,
    connectionString,
    caCertificate,
    removesCaCertificate,
  };
}

/** Most hosted databases are called `postgres`, which tells one from another no better than nothing. */
export function shortName({ host, database }: ConnectionAddress): string {
  return database === 'postgres' ? host : database;
}
