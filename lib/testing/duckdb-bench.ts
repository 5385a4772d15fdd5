import { mkdirSync, readdirSync } from 'node:fs';
import { Readable } from 'node:stream';
import { onTestFinished } from 'vitest';
import { duckdbAdmin } from '@/lib/destinations/duckdb/admin';
import { DuckdbCascade } from '@/lib/destinations/duckdb/cascade';
import { Database } from '@/lib/destinations/duckdb/database';
import { duckdbPath } from '@/lib/destinations/duckdb/paths';
import { FileSnapshot } from '@/lib/destinations/duckdb/snapshot';
import { CATALOG } from '@/lib/destinations/duckdb/sql';
import { Intake } from '@/lib/destinations/duckdb/staging/intake';
import { Journal } from '@/lib/destinations/duckdb/staging/journal';
import { StagingWriter } from '@/lib/destinations/duckdb/writer';
import type { Assignment } from '@/lib/engine/contract/assignment';
import type { NetChanges, TargetShape } from '@/lib/engine/contract/changes';
import type { CopyText } from '@/lib/engine/contract/loading';
import type { TableRecord } from '@/lib/engine/contract/records';
import { WHOLE_TABLE } from '@/lib/model/tables/key-range';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { removeScratchDir, scratchDir } from './scratch';

export const copyText = (text: string): CopyText => Readable.from([Buffer.from(text)]);

const NO_CHANGES = { rowsWithNewKeys: [], truncated: false, deletes: [], moves: [], updates: [], inserts: [] };

/** The DuckDB destination's parts with no engine, so that a test decides the order of their steps. */
export async function openDuckdbBench(pipelineId = 'one', sharedDir?: string) {
  const dataDir = sharedDir ?? scratchDir();
  if (!sharedDir) onTestFinished(() => removeScratchDir(dataDir));
  const settings = { type: 'duckdb', dataDir, database: 'shop', maxStagedBytes: 2 ** 30 } as const;
  const path = duckdbPath(settings);
  mkdirSync(`${dataDir}/duckdb`, { recursive: true });
  const journal = await Journal.open(`${dataDir}/duckdb/staging/shop/${pipelineId}`, 1);
  const intake = new Intake(journal, settings.maxStagedBytes);
  const assignment = { pipelineId, replaceableTables: [] } as unknown as Assignment;
  const cascade = new DuckdbCascade(path, intake, assignment);
  const admin = duckdbAdmin(settings);
  const { signal } = new AbortController();
  const newWriter = () => new StagingWriter(intake, signal);
  const startLoad = async (shape: TableShape, text: string, previous?: TableShape) => {
    const writer = newWriter();
    await writer.load(shape, [copyText(text)], previous);
    return (position = '0/1') =>
      writer.commit({ position: 0n, records: [{ shape, place: { kind: 'main', position } } as never] });
  };
  const write = async (work: (writer: StagingWriter) => Promise<unknown>, ...records: TableRecord[]) => {
    const writer = newWriter();
    await work(writer);
    await writer.commit({ position: 0n, records });
  };
  const openSnapshot = (...shapes: TableShape[]) =>
    new FileSnapshot(
      path,
      intake,
      cascade,
      signal,
      shapes.map(({ oid }) => oid),
    );
  const query = (sql: string) =>
    Database.use(null, (database) =>
      database.withFile(path, 'write', 0, () => database.all<object>(`use ${CATALOG}; ${sql}`)),
    );
  return {
    dataDir,
    path,
    journal,
    admin,
    cascade,
    openSnapshot,
    newWriter,
    startLoad,
    write,
    query,
    load: async (...args: Parameters<typeof startLoad>) => (await startLoad(...args))(),
    apply: (shape: TargetShape, changes: Partial<NetChanges>) =>
      write((writer) => writer.apply(shape, { ...NO_CHANGES, mayLackRows: false, ...changes })),
    merge: () => cascade.run(new Set()),
    /** Each row of a query's result, as its values joined by spaces. */
    rows: async (sql: string) => (await query(sql)).map((row) => Object.values(row).map(String).join(' ')),
    batchFiles: () => readdirSync(journal.folder).filter((name) => name.endsWith('.rows')),
    async consentTo(shape: TableShape) {
      const { existing } = await admin.inspect([shape]);
      assignment.replaceableTables = existing.map(({ table, occupantId }) => ({ ...table, occupantId }));
    },
    /** The table's rows as a comparison lists them. */
    async list(shape: TargetShape, range = WHOLE_TABLE) {
      const snapshot = openSnapshot(shape);
      try {
        return await (await snapshot.table(shape)).list(range, { count: 1, numbers: [0] });
      } finally {
        snapshot.close();
      }
    },
  };
}
