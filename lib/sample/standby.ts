import { join } from 'node:path';
import type pg from 'pg';
import { LocalServer, type LocalServerOptions } from '@/lib/host/postgres/local-server';

const STANDBY_NAME = 'shop-replica';
const STANDBY_SLOT = 'shop_replica';

export function standbyServer(
  dataDir: string,
  options: Pick<LocalServerOptions, 'password' | 'settings' | 'standbyOf' | 'binDir'> = { password: '', settings: {} },
): LocalServer {
  const settings = { ...options.settings, cluster_name: STANDBY_NAME, primary_slot_name: STANDBY_SLOT };
  return new LocalServer({ ...options, settings, dir: join(dataDir, 'sample-standby'), superuser: 'postgres' });
}

/** Whether the source still has the WAL from which the standby's files can go on. */
export async function hasStandbySlot(source: pg.Client): Promise<boolean> {
  const { rowCount } = await source.query(
    `select from pg_replication_slots where slot_name = $1 and wal_status <> 'lost'`,
    [STANDBY_SLOT],
  );
  return rowCount === 1;
}

/** It reserves WAL at once, so that none is removed between the base backup and the standby's first connection. */
export async function renewStandbySlot(source: pg.Client): Promise<void> {
  await source.query('select pg_drop_replication_slot(slot_name) from pg_replication_slots where slot_name = $1', [
    STANDBY_SLOT,
  ]);
  await source.query('select pg_create_physical_replication_slot($1, true)', [STANDBY_SLOT]);
}
