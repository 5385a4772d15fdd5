import { decryptSecret, encryptSecret } from '@/lib/host/secrets';
import type { DestinationView } from '@/lib/model/api/pipeline';
import type { ConnectionAddress, ConnectionSettings } from '@/lib/model/connection';
import type { DestinationSettings } from '@/lib/model/destination';
import type { Store } from './store';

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
    address: { host, port, database, user, sslMode },
    secret: encryptSecret(JSON.stringify(secrets), store.secretKey),
  };
}

export function unsealConnection(store: Store, { address, secret }: SealedConnection): ConnectionSettings {
  return { ...address, ...(JSON.parse(decryptSecret(secret, store.secretKey)) as Secrets) };
}

export function sealDestination(store: Store, { connection, ...rest }: DestinationSettings): SealedDestination {
  const { address, secret } = sealConnection(store, connection);
  return { destination: { ...rest, ...address }, destinationSecret: secret };
}

export function unsealDestination(store: Store, sealed: SealedDestination): DestinationSettings {
  const { type, schemaPrefix, ...address } = sealed.destination;
  return { type, schemaPrefix, connection: unsealConnection(store, { address, secret: sealed.destinationSecret }) };
}
