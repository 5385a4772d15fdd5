import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { DiagnosedError } from '@/lib/model/failure';
import type { Lsn } from '@/lib/model/lsn';
import { closeConnection } from '@/lib/postgres/connection/connection';
import { errorCode } from '@/lib/postgres/connection/diagnose';
import { readArchive } from '@/lib/postgres/dump/archive';
import { dumpSchema } from '@/lib/postgres/dump/run-pg-dump';
import { onlyRow } from '@/lib/postgres/only-row';
import { readSchemaDigest, readSchemaItems, type SchemaItem } from '@/lib/postgres/schema/schema-items';
import { joinSchema, type SourceSchema } from '@/lib/postgres/schema/source-schema';
import { SQLSTATE } from '@/lib/postgres/sqlstate';
import type { Session } from '../session-context';

export interface SchemaReading {
  schema: SourceSchema;
  /** Every change that it shows committed before this position. */
  lsn: Lsn;
  /** See `readSchemaDigest`. */
  digest: string;
  /** Of the items, which unlike the digest changes only with the schema. */
  fingerprint: string;
}

/**
 * Printing a schema locks one table after another, and so can deadlock with a migration. Postgres looks for that after a
 * second's wait, and may then cancel the migration, so Tailrace's side gives up well before.
 */
const LOCK_WAIT_MS = { items: 50, dump: 400 };
const MOST_ATTEMPTS = 4;

export const isSourceLocked = (error: unknown): error is DiagnosedError =>
  error instanceof DiagnosedError && error.diagnosis.code === 'source_locked';

const lockedError = (what: string): DiagnosedError =>
  new DiagnosedError({
    code: 'source_locked',
    summary: `${what} is locked on the source, as by ALTER TABLE or VACUUM FULL.`,
    hint: 'The schema is read once that lock is released.',
  });

/** In a transaction. */
async function readItems(client: pg.Client): Promise<{ items: Map<string, SchemaItem>; fingerprint: string }> {
  await client.query(`set local lock_timeout = ${String(LOCK_WAIT_MS.items)}`);
  const items = await readSchemaItems(client).catch((error: unknown) => {
    throw errorCode(error) === SQLSTATE.lockNotAvailable ? lockedError('A table') : error;
  });
  const locked = [...items.values()].find(({ isObscured }) => isObscured);
  if (locked) throw lockedError(`The ${locked.name}`);
  const lines = [...items.values()].map(({ id, name, definition }) => JSON.stringify([id, name, definition]));
  return { items, fingerprint: hash('sha256', lines.sort().join()) };
}

/** Whether the source's schema is still the one that was read. Usually that takes only the digest. */
export async function isStillCurrent(client: pg.Client, reading: SchemaReading): Promise<boolean> {
  const digest = await readSchemaDigest(client);
  if (digest === reading.digest) return true;
  await client.query('begin');
  const { fingerprint } = await readItems(client).finally(() => client.query('rollback'));
  if (fingerprint !== reading.fingerprint) return false;
  reading.digest = digest;
  return true;
}

/** Reads the catalog and takes a dump, under one snapshot. */
async function readOnce({ source, assignment, catalog, signal }: Session): Promise<SchemaReading> {
  // The transaction idles while pg_dump runs, which for a large schema is longer than readers are otherwise allowed.
  const { client } = await source.connect({ idle_in_transaction_session_timeout: '10min' });
  try {
    await client.query('begin isolation level repeatable read read only');
    const { applicationName, ...dump } = onlyRow(
      await client.query<{ snapshot: string; serverVersion: number; applicationName: string }>(
        `select pg_export_snapshot() as snapshot, current_setting('server_version_num')::int as "serverVersion",
                current_setting('application_name') as "applicationName"`,
      ),
    );
    const [archive, { digest, items, fingerprint }] = await Promise.all([
      dumpSchema(assignment.source, { ...dump, applicationName, signal, lockWaitMs: LOCK_WAIT_MS.dump }),
      readSchemaDigest(client).then(async (digest) => ({ digest, ...(await readItems(client)) })),
    ]);
    // The engine's own reading then has every change that this one has.
    const { seenAfterLsn: lsn } = await catalog.read();
    return { schema: joinSchema(items, readArchive(archive)), lsn, digest, fingerprint };
  } finally {
    closeConnection(client);
  }
}

/** Most locks are brief, and are no failure. */
export async function readSourceSchema(session: Session): Promise<SchemaReading> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await readOnce(session);
    } catch (error) {
      if (attempt === MOST_ATTEMPTS || !isSourceLocked(error)) throw error;
      await sleep(attempt * LOCK_WAIT_MS.dump, undefined, { signal: session.signal });
    }
  }
}
