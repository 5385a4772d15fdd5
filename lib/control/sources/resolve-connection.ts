import { X509Certificate } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { formatAddress } from '@/lib/model/format';
import { extractCertificates, VERIFY_CA_NEEDS_CERTIFICATE } from '@/lib/model/sources/ca-certificate';
import { seeksStandby, type ConnectionSettings } from '@/lib/model/sources/connection';
import { areAmong } from '@/lib/model/sources/connection-hosts';
import { parseHostFields, type ConnectionRequest } from '@/lib/model/sources/connection-request';
import { parseConnectionString } from '@/lib/model/sources/connection-string';
import { malformed } from '../control-error';

function readRequest(
  { connectionString = '', connection }: ConnectionRequest,
  field: string,
  hasCaCertificate: boolean,
): ConnectionSettings {
  if (connection) {
    const { database, user, sslMode = 'prefer', password = '', targetSessionAttrs = 'any' } = connection;
    const listed = parseHostFields(connection);
    if (!listed.ok) throw malformed(field.replace('connectionString', `connection.${listed.field}`), listed.message);
    return {
      ...listed.hosts,
      ...(targetSessionAttrs !== 'any' && { targetSessionAttrs }),
      database,
      user,
      sslMode,
      password,
    };
  }
  const parsed = parseConnectionString(connectionString, { hasCaCertificate });
  if (!parsed.ok) throw malformed(field, parsed.message);
  return parsed.connection;
}

/** Node would skip a damaged certificate in silence, and then blame the server's. */
function readCertificates(pasted: string, field: string): string {
  const certificates = extractCertificates(pasted);
  try {
    for (const certificate of certificates) new X509Certificate(certificate);
  } catch {
    throw malformed(field, 'The CA certificate is damaged: part of its text is missing or changed. Copy it again.');
  }
  return certificates.join('');
}

/** What is left blank is kept, but only if no host or port is new. A stored password also stays with its user. */
export function resolveConnection(
  request: ConnectionRequest,
  stored?: ConnectionSettings,
  field = 'connectionString',
): ConnectionSettings {
  const pasted = request.connection?.caCertificate ?? request.caCertificate;
  const keepsAddress = stored && request.connectionString === undefined && !request.connection;
  if (keepsAddress && pasted === undefined) return stored;
  const given = keepsAddress ? stored : readRequest(request, field, true);
  const kept = stored && areAmong(given, stored) ? stored : undefined;
  const caField = field.replace('connectionString', 'caCertificate');
  const caCertificate = (pasted === undefined ? kept?.caCertificate : readCertificates(pasted, caField)) || undefined;
  // Only now is it known that nothing stands for a file that the string may name.
  if (!caCertificate && !keepsAddress) readRequest(request, field, false);
  if (!caCertificate && given.sslMode === 'verify-ca') throw malformed(caField, VERIFY_CA_NEEDS_CERTIFICATE);
  // The form has no boxes for these, so separate fields that leave them out keep them.
  const { options, requiresChannelBinding } = request.connection ? { ...kept, ...request.connection } : given;
  return {
    ...given,
    password: given.password || (kept?.user === given.user ? kept.password : ''),
    caCertificate,
    options: options || undefined,
    requiresChannelBinding: requiresChannelBinding || undefined,
  };
}

/** As `resolveConnection`, for a place to write to. */
export function resolveWritable(...given: Parameters<typeof resolveConnection>): ConnectionSettings {
  const connection = resolveConnection(...given);
  if (!seeksStandby(connection.targetSessionAttrs)) return connection;
  const message = 'A destination is written to, so its target_session_attrs must be primary, read-write or any.';
  throw malformed(given[2] ?? 'connectionString', message);
}

/** Whether both reach one address with the same rights. Options count, since they can set a role. */
export function isSameAccess(a: ConnectionSettings, b: ConnectionSettings): boolean {
  return (
    formatAddress(a) === formatAddress(b) &&
    a.targetSessionAttrs === b.targetSessionAttrs &&
    a.user === b.user &&
    a.options === b.options
  );
}

export function isSameConnection(a: ConnectionSettings, b: ConnectionSettings): boolean {
  const unset = { caCertificate: undefined, options: undefined, requiresChannelBinding: undefined };
  return isDeepStrictEqual({ ...unset, ...a }, { ...unset, ...b });
}
