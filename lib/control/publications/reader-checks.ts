import type pg from 'pg';
import { hasConsent } from '@/lib/engine/contract/assignment';
import { nameAtDestination } from '@/lib/model/pipelines/destinations-api';
import { deliveredShapes } from '@/lib/model/rules/plan-rules';
import type { Check } from '@/lib/model/sources/api';
import { listTables } from '@/lib/model/tables/table-list';
import { tableKey } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { readPublication } from '@/lib/postgres/catalog/read-publication';
import { readStoringTables } from '@/lib/postgres/catalog/storing-tables';
import { readPlannedTables } from '@/lib/postgres/publications/planned-tables';
import { compareTables } from '@/lib/postgres/publications/publication-sql';
import { readReplaceableTables, type PipelineRecord } from '@/lib/store/pipelines/pipelines';
import { readStoredRules } from '@/lib/store/rules/rules';
import { unsealDestination } from '@/lib/store/sources/sealed-connection';
import type { Store } from '@/lib/store/store';
import { destinationDatabase, type Database } from '../pipelines/preflight/compare-databases';
import { inspectDestination } from '../pipelines/preflight/examine';
import { checkExistingTables } from '../pipelines/preflight/existing-tables';
import { toCheckedTables } from '../pipelines/preflight/inspect-source';
import { checkOverlaps } from '../pipelines/preflight/overlap-checks';
import type { CheckedTable } from '../pipelines/preflight/publication-checks';
import { examineRules, firstOfEachKind, lineagesOf, type RuledSource } from '../rules/examine-rules';
import type { Plan } from './plan-publication';

/** What the pipelines that read a publication would have to replicate after a change. */
export interface Arrivals extends Pick<RuledSource, 'lineages'> {
  /** Those that it publishes whole. */
  schemas: string[];
  all: CheckedTable[];
  /** Those that join it, or get another column list or row filter. */
  changed: CheckedTable[];
}

export async function readArrivals(client: pg.Client, { before, after }: Plan): Promise<Arrivals> {
  const all = await toCheckedTables(client, after, await readPlannedTables(client, after));
  const present = new Set((await readPublication(client, after.name))?.tables.map(tableKey));
  const added = new Set(compareTables(before?.tables ?? [], after.tables).added.map(tableKey));
  const changed = all.filter((table) => !present.has(tableKey(table)) || added.has(tableKey(table)));
  return { all, changed, schemas: after.schemas, lineages: lineagesOf(await readStoringTables(client)) };
}

/**
 * What a pipeline's destination has against the arriving tables. That warns, as it holds up only those tables and
 * harms nothing there. A table that would make the pipeline read its own writes blocks, and so does one that
 * would deliver a masked table's rows in the clear.
 */
export async function checkReader(
  store: Store,
  pipeline: PipelineRecord,
  databases: { source: Database; stateStore: Database },
  { all, changed, schemas, lineages }: Arrivals,
): Promise<{ checks: Check[]; holdsUpTables: boolean }> {
  const settings = unsealDestination(store, pipeline);
  const naming = (check: Check): Check => ({
    ...check,
    message: `For the pipeline "${pipeline.name}": ${check.message}`,
  });
  const warning = (check: Omit<Check, 'severity'>): Check => naming({ ...check, severity: 'warning' });
  const saved = await readStoredRules(store.db, pipeline.id);
  const systemIdentifier = databases.source.identity?.systemIdentifier ?? '';
  const source = { systemIdentifier, shapes: all.map(({ shape }) => shape), lineages };
  const ruled = examineRules(saved, saved.rules, source, { destination: settings });
  const unmasking = ruled.checks.filter(({ code }) => code === 'rule_misses_partitions');
  if (unmasking.length > 0) return { checks: firstOfEachKind(unmasking).map(naming), holdsUpTables: true };
  const shapesOf = (tables: CheckedTable[]): TableShape[] => {
    const oids = new Set(tables.map(({ oid }) => oid));
    return deliveredShapes(ruled.tables.map(({ after }) => after).filter(({ oid }) => oids.has(oid)));
  };
  const inspection = await inspectDestination(settings, shapesOf(all));
  const database = destinationDatabase(settings, inspection.identity ?? pipeline.destinationIdentity);
  const published = { tables: all, publishesAllTables: false, schemas };
  const overlaps = await checkOverlaps({ ...databases, destination: database }, published, settings, shapesOf(all));
  if (overlaps.length > 0) {
    const fix = 'Leave those tables out, or give that pipeline another destination.';
    return { checks: overlaps.map((check) => naming({ ...check, fix })), holdsUpTables: true };
  }
  if (!inspection.identity) {
    const message = `Its destination could not be checked for ${listTables(changed)}.`;
    const fix = inspection.problems.map((problem) => problem.message).join(' ');
    return { checks: [warning({ code: 'destination_unchecked', message, fix })], holdsUpTables: false };
  }

  // Names can collide with those of the tables that stay, so all were inspected. What holds without the arrivals is old news.
  const keys = new Set(changed.map(tableKey));
  const staying = all.filter((table) => !keys.has(tableKey(table)));
  const hasRemarks = inspection.problems.length + (inspection.warnings?.length ?? 0) > 0;
  const old = hasRemarks ? await inspectDestination(settings, shapesOf(staying)) : inspection;
  const told = new Set([...old.problems, ...(old.warnings ?? [])].map(({ message }) => message));
  const problems = inspection.problems.filter(({ message }) => !told.has(message));
  const remarks = inspection.warnings?.filter(({ message }) => !told.has(message)) ?? [];

  const arriving = new Set(shapesOf(changed).map(tableKey));
  const agreed = await readReplaceableTables(store.db, pipeline.id);
  const existing = await checkExistingTables(store, {
    destination: {
      ...inspection,
      problems,
      existing: inspection.existing.filter(({ table }) => arriving.has(tableKey(table))),
    },
    database,
    targets: shapesOf(changed).map((table) => nameAtDestination(settings, table)),
    type: settings.type,
    pipelineId: pipeline.id,
    mayReplace: ({ table, occupantId }) => hasConsent(agreed, table, occupantId),
  });
  const mayFill = settings.type === 'postgres' && (agreed.length > 0 || pipeline.purpose === 'move');
  const untouched = mayFill
    ? 'One that is empty and has the source’s columns may be written as it is. Any other is not touched, and its table'
    : 'Nothing there is touched. Such a table';
  const fix = `${untouched} waits in Error until you rename the one in its way, or confirm replacing its rows under Edit pipeline.`;
  const inTheWay = existing.checks
    .filter(({ severity }) => severity === 'blocking')
    .map((check) => (check.code === 'destination_tables_exist' ? { ...check, fix } : check));
  const unruly = ruled.tables.some(({ after }) => after.problem && keys.has(tableKey(after)))
    ? firstOfEachKind(ruled.checks.filter(({ code }) => code !== 'rule_table_missing'))
    : [];
  const obstacles = [...unruly, ...problems, ...inTheWay];
  return { checks: [...obstacles, ...remarks].map(warning), holdsUpTables: obstacles.length > 0 };
}
