// A DuckDB file and its staged changes lie in one runner's data folder, so all work on them has to stay with it.
import { and, eq, sql } from 'drizzle-orm';
import { join } from 'node:path';
import { keptSecret, prepareDataFolder } from '@/lib/host/data-folder';
import { definitionOf, DESTINATION_TYPES, type DestinationView } from '@/lib/model/pipelines/destinations-api';
import { duckdbHomes } from '../schema/observed';
import { leftoverClaims, pipelines } from '../schema/wanted';
import type { Queries, Store } from '../store';

export const FILE_TYPES = DESTINATION_TYPES.filter((type) => definitionOf({ type }).file);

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
  if (!definitionOf(destination).file) return null;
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
  const { file } = definitionOf(destination);
  if (!file) return true;
  const { database } = destination;
  await tx
    .insert(duckdbHomes)
    .values({ database, folderId: ownFolderId(store.dataDir) })
    .onConflictDoNothing();
  if (!isHome(store, await findHome(tx, destination))) return false;
  const path = join(store.dataDir, file.pathInDataDir(database));
  await tx
    .update(pipelines)
    .set({ destination: { ...destination, path } as DestinationView })
    .where(eq(pipelines.id, id));
  return true;
}

export async function forgetUnusedHomes(db: Queries): Promise<void> {
  const unused = [pipelines, leftoverClaims].map(
    (users) => sql`not exists (
      select from ${users} where destination ->> 'type' in ${FILE_TYPES} and destination ->> 'database' = ${duckdbHomes.database})`,
  );
  await db.delete(duckdbHomes).where(and(...unused));
}
