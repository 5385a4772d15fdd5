import type { OpenDestination } from '@/lib/engine/contract/destination';
import type { DestinationAdmin } from '@/lib/engine/contract/destination-admin';
import type { AnyDestinationSettings } from '@/lib/model/destination';
import { clickhouseAdmin } from './clickhouse/admin';
import { openClickhouseDestination } from './clickhouse/destination';
import { duckdbAdmin } from './duckdb/admin';
import { openDuckdbDestination } from './duckdb/destination';
import { postgresAdmin } from './postgres/admin';
import { openPostgresDestination } from './postgres/destination';

export function destinationAdmin(settings: AnyDestinationSettings): DestinationAdmin {
  switch (settings.type) {
    case 'postgres':
      return postgresAdmin(settings);
    case 'clickhouse':
      return clickhouseAdmin(settings);
    case 'duckdb':
      return duckdbAdmin(settings);
  }
}

export function destinationOpener(settings: AnyDestinationSettings): OpenDestination {
  switch (settings.type) {
    case 'postgres':
      return (assignment, signal) => openPostgresDestination(settings, assignment, signal);
    case 'clickhouse':
      return (assignment, signal) => openClickhouseDestination(settings, assignment, signal);
    case 'duckdb':
      return (assignment, signal) => openDuckdbDestination(settings, assignment, signal);
  }
}
