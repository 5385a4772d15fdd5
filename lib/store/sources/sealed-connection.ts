import { duckdbPath } from '@/lib/host/duckdb-path';
import { decryptSecret, encryptSecret } from '@/lib/host/secrets';
import type { DestinationSettings } from '@/lib/model/pipelines/destination';
import type { DestinationView } from '@/lib/model/pipelines/destinations-api';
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
  switch (settings.type) {
    case 'postgres': {
      const { connection, ...rest } = settings;
      const { address, secret } = sealConnection(store, connection);
      return { destination: { ...rest, ...address }, destinationSecret: secret };
    }
    case 'duckdb': {
      const { dataDir, ...rest } = settings;
      return { destination: { ...rest, path: duckdbPath(settings) }, destinationSecret: '' };
    }
    case 'clickhouse': {
      const { password, ...destination } = settings;
      return { destination, destinationSecret: encryptSecret(JSON.stringify({ password }), store.secretKey) };
    }
  }
}

export function unsealDestination(
  store: Store,
  { destination, destinationSecret: secret }: SealedDestination,
): DestinationSettings {
  switch (destination.type) {
    case 'postgres': {
      const { type, schemaPrefix, ...address } = destination;
      return { type, schemaPrefix, connection: unsealConnection(store, { address, secret }) };
    }
    case 'duckdb': {
      const { path, ...rest } = destination;
      return { ...rest, dataDir: store.dataDir };
    }
    case 'clickhouse':
      return { ...destination, ...(JSON.parse(decryptSecret(secret, store.secretKey)) as { password: string }) };
  }
}
