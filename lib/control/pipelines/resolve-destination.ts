import { isDeepStrictEqual } from 'node:util';
import type { DestinationRequest } from '@/lib/model/api/requests';
import type { DestinationSettings } from '@/lib/model/pipelines/destination';
import { DEFAULT_MAX_STAGED_BYTES } from '@/lib/model/pipelines/destinations-api';
import type { Store } from '@/lib/store/store';
import { malformed } from '../control-error';
import { isSameConnection, resolveConnection } from '../sources/resolve-connection';

function required(field: string, value: string | undefined): string {
  if (value === undefined) throw malformed(`destination.${field}`, `Give the destination's ${field}.`);
  return value;
}

/** What the request leaves out is kept from a stored destination of the same type. */
export function resolveDestination(
  { dataDir }: Store,
  request: DestinationRequest,
  stored?: DestinationSettings,
): DestinationSettings {
  switch (request.type) {
    case 'postgres': {
      const kept = stored?.type === 'postgres' ? stored : undefined;
      return {
        type: 'postgres',
        connection: resolveConnection(request, kept?.connection, 'destination.connectionString'),
        schemaPrefix: request.schemaPrefix ?? kept?.schemaPrefix ?? '',
      };
    }
    case 'duckdb': {
      const kept = stored?.type === 'duckdb' ? stored : undefined;
      return {
        type: 'duckdb',
        database: required('database', request.database ?? kept?.database),
        maxStagedBytes: request.maxStagedBytes ?? kept?.maxStagedBytes ?? DEFAULT_MAX_STAGED_BYTES,
        dataDir,
      };
    }
    case 'clickhouse': {
      const kept = stored?.type === 'clickhouse' ? stored : undefined;
      const url = required('url', request.url ?? kept?.url);
      const user = required('user', request.user ?? kept?.user);
      return {
        type: 'clickhouse',
        url,
        user,
        // A stored password is sent only to the server and for the user that it was entered for.
        password: request.password ?? (kept?.url === url && kept.user === user ? kept.password : ''),
        database: required('database', request.database ?? kept?.database),
      };
    }
  }
}

export function isSameDestination(a: DestinationSettings, b: DestinationSettings): boolean {
  return a.type === 'postgres' && b.type === 'postgres'
    ? a.schemaPrefix === b.schemaPrefix && isSameConnection(a.connection, b.connection)
    : isDeepStrictEqual(a, b);
}
