import pg from 'pg';
import { PrivateStore } from '@/lib/cli/private-store';
import type { TestServer } from '@/lib/testing/postgres-server';
import type { Shop, Tailrace } from './fixtures';

/** Has the destination refuse a new row of `orders`. */
export async function rejectAnOrder({ source, destination }: Shop, id: number) {
  await destination.query('alter table orders add constraint no_negatives check (total >= 0) not valid');
  await source.query('insert into orders values ($1, -1)', [id]);
}

export async function configure({ admin }: TestServer, settings: Record<string, string>) {
  const changes = Object.entries(settings).map(([name, value]) => `alter system set ${name} = '${value}'`);
  await admin.run(...changes, 'select pg_reload_conf()');
}

export async function writeWalSegments({ admin }: TestServer, count: number) {
  await admin.run(...Array(count).fill(`select pg_logical_emit_message(false, 'test', ''), pg_switch_wal()`));
}

/** The checkpoint is repeated by the caller, since the checkpointer takes up a new limit in its own time. */
export async function slotStatusAfterCheckpoint({ admin }: TestServer) {
  await admin.query('checkpoint');
  return admin.value(`select wal_status from pg_replication_slots where slot_name like '%main'`);
}

/** Tailrace would start a stopped store again at once, so an outage is made by closing its database. */
export async function letIntoStore({ dataDir }: Tailrace, allowed: boolean) {
  const url = new URL(new PrivateStore(dataDir).runningUrl()!);
  url.pathname = 'template1';
  const client = new pg.Client(url.href);
  await client.connect();
  await client.query(`alter database postgres allow_connections ${allowed}`);
  if (!allowed) await client.query(`select pg_terminate_backend(pid) from pg_stat_activity where datname = 'postgres'`);
  await client.end();
}
