import type pg from 'pg';
import { DiagnosedError } from '@/lib/model/failure';
import { minLsn, parseLsn, type Lsn } from '@/lib/model/lsn';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { readCatalogDigest } from '@/lib/postgres/catalog/catalog-digest';
import { readFileOrigin, type FileOrigin } from '@/lib/postgres/catalog/file-origin';
import { readPublication } from '@/lib/postgres/catalog/read-publication';
import { quoteName } from '@/lib/postgres/identifiers';
import { onlyRow } from '@/lib/postgres/only-row';
import type { Source } from '../source';
import type { CatalogRules } from './catalog-rules';
import { hasDoubtfulFile } from './unlogged-time';

/** Skipping a reading is safe, but several cheap changes can look like a costly one when seen together. */
const KEPT_READINGS = 8;
/**
 * An asynchronous commit is visible before it is written, so a reading is stamped with where WAL is being inserted.
 * A quiet source may be slow to write that far; after this long it has written the commits, which is all that matters.
 */
const COMMITS_WRITTEN_WITHIN_MS = 900;

export interface CatalogReading {
  publicationOid: number;
  tables: Map<number, TableShape>;
  /** Every change that it shows committed before this position, so a stream that has got here may act on it. */
  validFromLsn: Lsn;
  /** It shows every change that committed before this position. Rises for as long as nothing changes. */
  seenAfterLsn: Lsn;
  /** It shows all that the transactions before this one did, and rises likewise. It counts past wraparound. */
  horizonXid: number;
  /** For each table that has lately got a file which may come from SET LOGGED. */
  fileOrigins: Map<number, FileOrigin>;
  readAtMs: number;
}

export class PublicationMissing extends DiagnosedError {
  constructor(name: string) {
    super({
      code: 'publication_missing',
      summary: `The publication ${quoteName(name)} does not exist on the source.`,
      hint: 'Create it again, or choose another in Edit pipeline. Every table is then copied again.',
    });
  }
}

async function readInsertLsn(client: pg.Client): Promise<Lsn> {
  return parseLsn(onlyRow(await client.query<{ lsn: string }>('select pg_current_wal_insert_lsn() as lsn')).lsn);
}

async function readHorizon(client: pg.Client): Promise<Pick<CatalogReading, 'seenAfterLsn' | 'horizonXid'>> {
  const { lsn, horizonXid } = onlyRow(
    await client.query<{ lsn: string; horizonXid: number }>(
      'select pg_current_wal_lsn() as lsn, pg_snapshot_xmin(pg_current_snapshot())::text::float8 as "horizonXid"',
    ),
  );
  return { seenAfterLsn: parseLsn(lsn), horizonXid };
}

/** Reads the published tables' shapes, since the stream is silent about much that changes their rows. */
export class CatalogWatcher {
  /** Oldest first. */
  private readings: CatalogReading[] = [];
  private digest: string | undefined;
  /** See `PublishedTables`. */
  missesAttachments = false;
  /** Called after each read, with whether it found a change. */
  onRead: (changed: boolean) => void = () => undefined;

  constructor(
    private readonly source: Source,
    private readonly publication: string,
    readonly rules: CatalogRules,
    /** As the destination has them. */
    private readonly storedShapes: TableShape[],
  ) {}

  /** The latest reading that a stream at this position may act on. */
  reachedBy(position: Lsn): CatalogReading | undefined {
    return this.readings.findLast(({ validFromLsn }) => validFromLsn <= position);
  }

  get latest(): CatalogReading {
    const reading = this.readings.at(-1);
    if (!reading) throw new TypeError('The catalog has not been read yet');
    return reading;
  }

  read(): Promise<CatalogReading> {
    return this.source.control.use(async (client) => {
      const askedAtMs = Date.now();
      const horizon = await readHorizon(client);
      for (const reading of this.readings) {
        if (reading.readAtMs < askedAtMs - COMMITS_WRITTEN_WITHIN_MS) {
          reading.validFromLsn = minLsn(reading.validFromLsn, horizon.seenAfterLsn);
        }
      }
      const changed = (await readCatalogDigest(client)) !== this.digest;
      if (changed) {
        await client.query('begin isolation level repeatable read read only');
        const digest = await readCatalogDigest(client);
        const published = await readPublication(client, this.publication);
        await client.query('commit');
        if (!published) throw new PublicationMissing(this.publication);
        this.missesAttachments ||= published.missesAttachments;
        const tables = new Map(this.rules.applyToAll(published.tables).map((table) => [table.oid, table]));
        const validFromLsn = await readInsertLsn(client);
        const fileOrigins = await this.traceNewFiles(client, tables);
        if (this.readings.length === KEPT_READINGS) this.readings.splice(KEPT_READINGS / 2, 1);
        this.readings.push({
          publicationOid: published.oid,
          tables,
          validFromLsn,
          ...horizon,
          fileOrigins,
          readAtMs: Date.now(),
        });
        // A lock's end changes no catalog, so what it hid is asked for again each time.
        this.digest = published.tables.some(({ isObscured }) => isObscured) ? undefined : digest;
      } else {
        Object.assign(this.latest, horizon);
      }
      this.onRead(changed);
      return this.latest;
    });
  }

  /** Lets go of the readings that a stream at this position has passed. */
  forgetBefore(position: Lsn): void {
    const reached = this.reachedBy(position);
    if (reached) this.readings = this.readings.slice(this.readings.indexOf(reached));
  }

  /** Each file is looked into once. A table whose file could not be, as it was locked or replaced, counts as obscured. */
  private async traceNewFiles(client: pg.Client, tables: Map<number, TableShape>): Promise<Map<number, FileOrigin>> {
    const previous = this.readings.at(-1);
    const origins = new Map<number, FileOrigin>();
    for (const before of previous ? previous.tables.values() : this.storedShapes) {
      const table = tables.get(before.oid);
      let origin = previous?.fileOrigins.get(before.oid);
      const isTraced = origin !== undefined || before.isObscured;
      if (!table || table.toastOid === null || !(isTraced || hasDoubtfulFile(before, table))) continue;
      if (origin?.fileNode !== table.fileNode) origin = await readFileOrigin(client, table);
      if (origin) origins.set(table.oid, origin);
      else table.isObscured = true;
    }
    return origins;
  }
}
