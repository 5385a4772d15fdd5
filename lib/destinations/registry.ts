import type { OpenDestination } from '@/lib/engine/contract/destination';
import type { DestinationAdmin } from '@/lib/engine/contract/destination-admin';
import type { AskStateStore } from '@/lib/engine/contract/state-store';
import type { DestinationSettings } from '@/lib/model/pipelines/destination';
import { clickhouse } from './clickhouse/driver';
import { duckdb } from './duckdb/driver';
import type { Driver } from './kit/driver';
import { postgres } from './postgres/driver';
import { webhook } from './webhook/driver';

/** The type makes the compiler ask for a driver for each kind in `definitions.ts`. */
const DRIVERS: { [Settings in DestinationSettings as Settings['type']]: Driver<Settings> } = {
  postgres,
  duckdb,
  clickhouse,
  webhook,
};

export function driverOf({ type }: Pick<DestinationSettings, 'type'>): Driver<DestinationSettings> {
  return DRIVERS[type];
}

export function destinationAdmin(settings: DestinationSettings): DestinationAdmin {
  return driverOf(settings).admin(settings);
}

export function destinationOpener(settings: DestinationSettings, askStore: AskStateStore): OpenDestination {
  return (assignment, signal, note) => driverOf(settings).open(settings, assignment, signal, note, askStore);
}
