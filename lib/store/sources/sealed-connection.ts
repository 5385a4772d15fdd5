import { join } from 'node:path';
import { decryptSecret, encryptSecret } from '@/lib/host/secrets';
import type { DestinationSettings } from '@/lib/model/pipelines/destination';
import { definitionOf, hasPostgresConnection, type DestinationView } from '@/lib/model/pipelines/destinations-api';
import type { ConnectionAddress, ConnectionSettings } from '@/lib/model/sources/connection';
import type { Store } from '../store';

type Secrets = Omit<ConnectionSettings, keyof ConnectionAddress>;

export interface SealedConnection {
  address: ConnectionAddress;
  secret: string;
}

export interface SealedDestination {
  destination: DestinationView;
  destinationSecret: string;
}

export function sealConnection(store: Store, connection: ConnectionSettings): SealedConnection {
  const { host, port, database, user, sslMode, ...secrets } = connection;
  return {
    address: { host, port, database, user, sslMode, ...(secrets.caCertificate ? { hasCaCertificate: true } : {}) },
    secret: encryptSecret(JSON.stringify(secrets), store.secretKey),
  };
}

export function unsealConnection(store: Store, { address, secret }: SealedConnection): ConnectionSettings {
  const { hasCaCertificate, ...place } = address;
  return { ...place, ...(JSON.parse(decryptSecret(secret, store.secretKey)) as Secrets) };
}

export function sealDestination(store: Store, settings: DestinationSettings): SealedDestination {
  if (hasPostgresConnection(settings)) {
    const { connection, ...rest } = settings;
    const { address, secret } = sealConnection(store, connection);
    return { destination: { ...rest, ...address }, destinationSecret: secret };
  }
  const { fields, file } = definitionOf(settings);
  const entries = Object.entries(settings).filter(([name]) => name in fields);
  const secrets = entries.filter(([name]) => fields[name]?.secret);
  const shown = Object.fromEntries(entries.filter(([name]) => !fields[name]?.secret));
  const place = file && { path: join(store.dataDir, file.pathInDataDir(settings.database)) };
  return {
    destination: { type: settings.type, ...shown, ...place } as DestinationView,
    destinationSecret:
      secrets.length > 0 ? encryptSecret(JSON.stringify(Object.fromEntries(secrets)), store.secretKey) : '',
  };
}

export function unsealDestination(
  store: Store,
  { destination, destinationSecret: secret }: SealedDestination,
): DestinationSettings {
  if (hasPostgresConnection(destination)) {
    const { type, schemaPrefix, ...address } = destination;
    return { type, schemaPrefix, connection: unsealConnection(store, { address, secret }) };
  }
  const { fields, file } = definitionOf(destination);
  const hasSecrets = Object.values(fields).some((field) => field.secret);
  return {
    type: destination.type,
    ...Object.fromEntries(Object.entries(destination).filter(([name]) => name in fields)),
    ...(hasSecrets && (JSON.parse(decryptSecret(secret, store.secretKey)) as object)),
    // The stored path is that of the runner that has the file, and this process may see the folder elsewhere.
    ...(file && { dataDir: store.dataDir }),
  } as DestinationSettings;
}
