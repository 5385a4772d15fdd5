import type { OpenDestination } from '@/lib/engine/contract/destination';
import type { DestinationAdmin } from '@/lib/engine/contract/destination-admin';
import type { AnyDestinationSettings } from '@/lib/model/destination';
import { clickhouseAdmin } from './clickhouse/admin';
import { openClickhouseDestination } from './clickhouse/destination';
import { postgresAdmin } from './postgres/admin';
import { openPostgresDestination } from './postgres/destination';

export function destinationAdmin(settings: AnyDestinationSettings): DestinationAdmin {
  switch (settings.type) {
    case 'postgres':
      return postgresAdmin(settings);
    case 'clickhouse':
      return clickhouseAdmin(settings);
    default:
      throw new Error(`Unknown destination ${settings.type}`);
  }
}

export function destinationOpener(settings: AnyDestinationSettings): OpenDestination {
  switch (settings.type) {
    case 'postgres':
      return (assignment, signal) => openPostgresDestination(settings, assignment, signal);
    case 'clickhouse':
      return (assignment, signal) => openClickhouseDestination(settings, assignment, signal);
    default:
      throw new Error(`Unknown destination ${settings.type}`);
  }
}
