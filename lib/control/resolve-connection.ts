import { isDeepStrictEqual } from 'node:util';
import type { ConnectionRequest } from '@/lib/model/api/requests';
import type { ConnectionSettings } from '@/lib/model/connection';
import { parseConnectionString } from '@/lib/model/connection-string';
import { malformed } from './control-error';

function readRequest({ connectionString, connection }: ConnectionRequest, field: string): ConnectionSettings {
  if (connection) {
    const { port = 5432, sslMode = 'prefer', password = '', ...rest } = connection;
    return { ...rest, port, sslMode, password };
  }
  const parsed = parseConnectionString(connectionString ?? '');
  if (!parsed.ok) throw malformed(field, parsed.message);
  return parsed.connection;
}

function givesConnection({ connectionString, connection }: ConnectionRequest): boolean {
  return connectionString !== undefined || connection !== undefined;
}

/** What is left blank is kept, but only for the same host and port: a stored password is never sent anywhere new. */
export function resolveConnection(
  request: ConnectionRequest,
  stored?: ConnectionSettings,
  field = 'connectionString',
): ConnectionSettings {
  if (stored && !givesConnection(request)) return stored;
  const given = readRequest(request, field);
  const kept = stored?.host === given.host && stored.port === given.port ? stored : undefined;
  return {
    ...given,
    password: given.password || (kept?.password ?? ''),
    // An empty certificate removes the stored one.
    caCertificate: (given.caCertificate ?? kept?.caCertificate) || undefined,
    // Separate fields have no place for these.
    options: request.connection ? kept?.options : given.options,
  };
}

export function isSameConnection(a: ConnectionSettings, b: ConnectionSettings): boolean {
  const unset = { caCertificate: undefined, options: undefined };
  return isDeepStrictEqual({ ...unset, ...a }, { ...unset, ...b });
}
