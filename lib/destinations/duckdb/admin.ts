import { existsSync } from 'node:fs';
import { access, constants, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { DestinationAdmin, DestinationInspection } from '@/lib/engine/contract/destination-admin';
import { duckdbPath, stagingPath } from '@/lib/host/duckdb-path';
import type { DuckdbSettings } from '@/lib/model/destination';
import { tableLabel } from '@/lib/model/table-name';
import type { TableShape } from '@/lib/model/table-shape';
import { Database, explainFileError } from './database';
import { findCollision, layoutOf, objectToLayout, type Objection } from './layout';
import { disclaimSql, isLoad, readOccupants, type Occupants } from './merge/catalog';
import { savePositions } from './merge/positions';
import { collides } from './merge/table-errors';
import { foldedKey, foldName, quoteTable } from './sql';

/** Outlasts an ordinary merge by a pipeline that is running. */
const WAIT_FOR_FILE_MS = 5000;

function objectToNames(database: string, tables: TableShape[]): Objection[] {
  const objections = tables.flatMap((shape) => objectToLayout(layoutOf(shape)) ?? []);
  const seen = new Map<string, TableShape>();
  for (const table of tables) {
    const other = seen.get(foldedKey(table));
    seen.set(foldedKey(table), table);
    if (!other) continue;
    const { code, summary, hint = '' } = collides(table, other).diagnosis;
    objections.push({ code, message: summary, fix: hint });
  }
  const schemas = [...new Set(tables.map(({ schema }) => schema))];
  const alike = findCollision(schemas);
  if (alike) {
    objections.push({
      code: 'destination_name_collision',
      message: `The schemas "${alike[0]}" and "${alike[1]}" would collide, as DuckDB ignores letter case in names.`,
      fix: 'Rename one of them, or give each its own pipeline and database.',
    });
  }
  if (schemas.some((schema) => foldName(schema) === database)) {
    objections.push({
      code: 'destination_name_collision',
      message: `The database and a published schema would both be called "${database}", and DuckDB refuses queries that could mean either.`,
      fix: 'Give the database another name.',
    });
  }
  return objections;
}

async function readFile(path: string): Promise<{ version: string | undefined; occupants: Occupants }> {
  let existing = path;
  while (!existsSync(existing)) existing = dirname(existing);
  await access(existing, constants.W_OK);
  return Database.use(null, async (database) => ({
    version: (await database.all<{ version: string }>(`select ltrim(version(), 'v') as version`))[0]?.version,
    occupants:
      existing === path
        ? await database.withFile(path, 'read', WAIT_FOR_FILE_MS, () => readOccupants(database))
        : new Map(),
  }));
}

async function inspect(settings: DuckdbSettings, tables: TableShape[]): Promise<DestinationInspection> {
  const { version, occupants } = await readFile(duckdbPath(settings));
  const problems = objectToNames(settings.database, tables);
  const existing: DestinationInspection['existing'] = [];
  for (const { schema, name } of tables) {
    const occupant = occupants.get(foldedKey({ schema, name }));
    if (!occupant) continue;
    const table = { schema, name };
    const ownerPipelineId = occupant.claim?.pipelineId ?? null;
    existing.push({ table, destinationName: table, occupantId: tableLabel(occupant), ownerPipelineId });
    if (!occupant.isView) continue;
    const message = `The DuckDB file's ${tableLabel(occupant)} is a view.`;
    problems.push({
      code: 'destination_table_not_replaceable',
      message,
      fix: 'Rename it, or choose another database.',
    });
  }
  return { identity: { systemIdentifier: 'duckdb', database: settings.database }, version, problems, existing };
}

async function forget(settings: DuckdbSettings, pipelineId: string): Promise<void> {
  const path = duckdbPath(settings);
  await rm(stagingPath(settings, pipelineId), { recursive: true, force: true });
  if (!existsSync(path)) return;
  await Database.use(null, (database) =>
    database.withFile(path, 'write', WAIT_FOR_FILE_MS, () =>
      database.transaction(async () => {
        for (const occupant of (await readOccupants(database)).values()) {
          if (occupant.claim?.pipelineId !== pipelineId) continue;
          await database.run(isLoad(occupant) ? `drop table ${quoteTable(occupant)}` : disclaimSql(occupant));
        }
        await savePositions(database, pipelineId, []);
      }),
    ),
  );
}

export function duckdbAdmin(settings: DuckdbSettings): DestinationAdmin {
  const explain = (error: unknown): never => {
    throw explainFileError(error);
  };
  return {
    inspect: (tables) => inspect(settings, tables).catch(explain),
    forget: (pipelineId) => forget(settings, pipelineId).catch(explain),
  };
}
