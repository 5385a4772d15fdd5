import type { OpenDestination } from '@/lib/engine/contract/destination';
import type { DestinationAdmin } from '@/lib/engine/contract/destination-admin';
import type { DestinationSettings } from '@/lib/model/destination';
import { postgresAdmin } from './postgres/admin';
import { openPostgresDestination } from './postgres/destination';

export function destinationAdmin(settings: DestinationSettings): DestinationAdmin {
  return postgresAdmin(settings);
}

export function destinationOpener(settings: DestinationSettings): OpenDestination {
  return (assignment, signal) => openPostgresDestination(settings, assignment, signal);
}
