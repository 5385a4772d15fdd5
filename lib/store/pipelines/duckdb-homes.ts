// A DuckDB file and its staged changes lie in one runner's data folder, so all work on them has to stay with it.
import { and, eq, sql } from 'drizzle-orm';
import { keptSecret, prepareDataFolder } from '@/lib/host/data-folder';
import { duckdbPath } from '@/lib/host/duckdb-path';
import type { DestinationView } from '@/lib/model/pipelines/destinations-api';
import { duckdbHomes } from '../schema/observed';
import { leftoverClaims, pipelines } from '../schema/wanted';
import type { Queries, Store } from '../store';

/** Whether this process has the data folder of that ID. Work that has no home is anybody's. */
export function isHome({ dataDir }: Store, folderId: string | null): boolean {
  return folderId === null || folderId === ownFolderId(dataDir);
}

/** It lives in the folder, and so goes along when that is moved to another path or host. */
function ownFolderId(dataDir: string): string {
  prepareDataFolder(dataDir);
  return keptSecret(dataDir, 'folder-id');
}

export async function findHome(db: Queries, destination: DestinationView): Promise<string | null> {
  if (destination.type !== 'duckdb') return null;
  const [home] = await db.select().from(duckdbHomes).where(eq(duckdbHomes.database, destination.database));
  return home?.folderId ?? null;
}

export async function selectDatabasesElsewhere(store: Store): Promise<string[]> {
  const homes = await store.db.select().from(duckdbHomes);
  return homes.filter(({ folderId }) => !isHome(store, folderId)).map(({ database }) => database);
}

/** The first runner to start a pipeline becomes its database's home. Returns whether that is this one. */
export async function settleHome(
  store: Store,
  tx: Queries,
  id: string,
  destination: DestinationView,
): Promise<boolean> {
  if (destination.type !== 'duckdb') return true;
  const { database } = destination;
  await tx
    .insert(duckdbHomes)
    .values({ database, folderId: ownFolderId(store.dataDir) })
    .onConflictDoNothing();
  if (!isHome(store, await findHome(tx, destination))) return false;
  const path = duckdbPath({ dataDir: store.dataDir, database });
  await tx
    .update(pipelines)
    .set({ destination: { ...destination, path } })
    .where(eq(pipelines.id, id));
  return true;
}

export async function forgetUnusedHomes(db: Queries): Promise<void> {
  const unused = [pipelines, leftoverClaims].map(
    (users) => sql`not exists (
      select from ${users} where destination ->> 'type' = 'duckdb' and destination ->> 'database' = ${duckdbHomes.database})`,
  );
  await db.delete(duckdbHomes).where(and(...unused));
}
