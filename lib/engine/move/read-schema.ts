import { hash } from 'node:crypto';
import type pg from 'pg';
import { DiagnosedError } from '@/lib/model/failure';
import type { Lsn } from '@/lib/model/lsn';
import { closeConnection } from '@/lib/postgres/connection/connection';
import { readArchive } from '@/lib/postgres/dump/archive';
import { dumpSchema } from '@/lib/postgres/dump/run-pg-dump';
import { onlyRow } from '@/lib/postgres/only-row';
import { readSchemaDigest, readSchemaItems, type SchemaItem } from '@/lib/postgres/schema/schema-items';
import { joinSchema, type SourceSchema } from '@/lib/postgres/schema/source-schema';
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

async function readItems(client: pg.Client): Promise<{ items: Map<string, SchemaItem>; fingerprint: string }> {
  const items = await readSchemaItems(client);
  const locked = [...items.values()].find(({ isObscured }) => isObscured);
  if (locked) {
    throw new DiagnosedError({
      code: 'source_locked',
      summary: `The ${locked.name} is locked on the source, as by ALTER TABLE or VACUUM FULL.`,
      hint: 'The schema is read once that lock is released.',
    });
  }
  const lines = [...items.values()].map(({ id, name, definition }) => JSON.stringify([id, name, definition]));
  return { items, fingerprint: hash('sha256', lines.sort().join()) };
}

/** Whether the source's schema is still the one that was read. Usually that takes only the digest. */
export async function isStillCurrent(client: pg.Client, reading: SchemaReading): Promise<boolean> {
  const digest = await readSchemaDigest(client);
  if (digest !== reading.digest && (await readItems(client)).fingerprint !== reading.fingerprint) return false;
  reading.digest = digest;
  return true;
}

/** Reads the catalog and takes a dump, under one snapshot. */
export async function readSourceSchema({ source, assignment, catalog, signal }: Session): Promise<SchemaReading> {
  // The transaction idles while pg_dump runs, which for a large schema is longer than readers are otherwise allowed.
  const { client } = await source.connect({ lock_timeout: '2s', idle_in_transaction_session_timeout: '10min' });
  try {
    await client.query('begin isolation level repeatable read read only');
    const { applicationName, ...dump } = onlyRow(
      await client.query<{ snapshot: string; serverVersion: number; applicationName: string }>(
        `select pg_export_snapshot() as snapshot, current_setting('server_version_num')::int as "serverVersion",
                current_setting('application_name') as "applicationName"`,
      ),
    );
    const [archive, { digest, items, fingerprint }] = await Promise.all([
      dumpSchema(assignment.source, { ...dump, applicationName, signal }),
      readSchemaDigest(client).then(async (digest) => ({ digest, ...(await readItems(client)) })),
    ]);
    // The engine's own reading then has every change that this one has.
    const { seenAfterLsn: lsn } = await catalog.read();
    return { schema: joinSchema(items, readArchive(archive)), lsn, digest, fingerprint };
  } finally {
    closeConnection(client);
  }
}
