// A destination that is a file lies in one runner's data folder, its home, so all work on it has to stay with that runner.
import { and, eq, sql, type SQL } from 'drizzle-orm';
import { join } from 'node:path';
import { keptSecret, prepareDataFolder } from '@/lib/host/data-folder';
import { definitionOf, FILE_TYPES, fileOf, type DestinationView } from '@/lib/model/pipelines/destinations-api';
import { duckdbHomes } from '../schema/observed';
import { leftoverClaims, pipelines } from '../schema/wanted';
import type { Queries, Store } from '../store';

/** What `fileOf` gives as the name, in SQL over a destination's stored JSON. It is null for one that is no file. */
export function fileNameSql(destination: SQL): SQL {
  const nameFields = Object.fromEntries(FILE_TYPES.map((type) => [type, definitionOf({ type }).file?.nameField]));
  return sql`(${destination} ->> (${JSON.stringify(nameFields)}::jsonb ->> (${destination} ->> 'type')))`;
}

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
  const file = fileOf(destination);
  if (!file) return null;
  const [home] = await db.select().from(duckdbHomes).where(eq(duckdbHomes.database, file.name));
  return home?.folderId ?? null;
}

export async function selectDatabasesElsewhere(store: Store): Promise<string[]> {
  const homes = await store.db.select().from(duckdbHomes);
  return homes.filter(({ folderId }) => !isHome(store, folderId)).map(({ database }) => database);
}

/** The first runner to start a pipeline becomes its file's home. Returns whether that is this one. */
export async function settleHome(
  store: Store,
  tx: Queries,
  id: string,
  destination: DestinationView,
): Promise<boolean> {
  const file = fileOf(destination);
  if (!file) return true;

  await tx
    .insert(duckdbHomes)
    .values({ database: file.name, folderId: ownFolderId(store.dataDir) })
    .onConflictDoNothing();
  if (!isHome(store, await findHome(tx, destination))) return false;
  const path = join(store.dataDir, file.path);
  await tx
    .update(pipelines)
    .set({ destination: { ...destination, path } as DestinationView })
    .where(eq(pipelines.id, id));
  return true;
}

export async function forgetUnusedHomes(db: Queries): Promise<void> {
  const unused = [pipelines, leftoverClaims].map(
    (users) => sql`not exists (select from ${users} where ${fileNameSql(sql`destination`)} = ${duckdbHomes.database})`,
  );
  await db.delete(duckdbHomes).where(and(...unused));
}
