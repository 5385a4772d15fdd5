import type pg from 'pg';
import { causeAsCheck } from '@/lib/control/control-error';
import { describeHazards } from '@/lib/control/publications/hazard-checks';
import { lineagesOf, type RuledSource } from '@/lib/control/rules/examine-rules';
import type { DatabaseIdentity } from '@/lib/engine/contract/destination-admin';
import { slotPrefix } from '@/lib/model/pipelines/slot-names';
import { findWriteHazards, type Definition } from '@/lib/model/publications/write-hazards';
import type { Check } from '@/lib/model/sources/api';
import type { ConnectionSettings } from '@/lib/model/sources/connection';
import { tableKey } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { readAllTables } from '@/lib/postgres/catalog/all-tables';
import { readPublicationRules } from '@/lib/postgres/catalog/publications';
import { readPublication } from '@/lib/postgres/catalog/read-publication';
import { whatIsRead } from '@/lib/postgres/catalog/rights-checks';
import { readStoringTables } from '@/lib/postgres/catalog/storing-tables';
import { readTableRights } from '@/lib/postgres/catalog/table-rights';
import { diagnose } from '@/lib/postgres/connection/diagnose';
import { readServerFacts } from '@/lib/postgres/connection/server-facts';
import { withBriefConnection } from '@/lib/postgres/connection/with-brief-connection';
import { readDatabaseBytes, readWalUsage } from '@/lib/postgres/monitoring/wal-usage';
import { readDefinition } from '@/lib/postgres/publications/publication-definition';
import { checkPublication, missingPublication, type CheckedTable } from './publication-checks';
import { checkReplication } from './replication-check';
import type { RetentionFacts } from './retention-checks';
import { checkServer, OLDEST_VERSION } from './server-checks';

export interface SourceInspection {
  checks: Check[];
  identity: DatabaseIdentity | null;
  publishesAllTables: boolean;
  tables: CheckedTable[];
  /** The schemas that it publishes whole. */
  schemas: string[];
  lineages: RuledSource['lineages'];
  retention: RetentionFacts | null;
  databaseBytes: number | null;
  /** Of the publication, if it exists. */
  operations?: Definition['operations'];
}

interface SourceQuestion {
  connection: ConnectionSettings;
  publication: string;
  tableSyncWorkers: number;
  pipelineId: string | undefined;
}

export async function toCheckedTables(
  client: pg.Client,
  definition: Definition,
  shapes: TableShape[],
): Promise<CheckedTable[]> {
  const rules = new Map(definition.tables.map((rule) => [tableKey(rule), rule]));
  const rights = await readTableRights(
    client,
    shapes.map(({ oid }) => oid),
  );
  const listed = new Map((await readAllTables(client)).map((table) => [table.oid, table]));
  return shapes.flatMap((shape) => {
    const { oid, columns, problem } = shape;
    const [table, itsRights] = [listed.get(oid), rights.get(oid)];
    const reading = whatIsRead(shape, rules.get(tableKey(shape)));
    return table && itsRights ? [{ ...table, ...itsRights, ...reading, columns, problem, shape }] : [];
  });
}

/** Keeps what it has found when the source fails part of the way through. */
export async function inspectSource({
  connection,
  publication,
  tableSyncWorkers,
  pipelineId,
}: SourceQuestion): Promise<SourceInspection> {
  const inspection: SourceInspection = {
    checks: [],
    identity: null,
    publishesAllTables: false,
    tables: [],
    schemas: [],
    lineages: [],
    retention: null,
    databaseBytes: null,
  };
  await withBriefConnection(connection, 'source', async (client) => {
    const facts = await readServerFacts(client, pipelineId && slotPrefix(pipelineId));
    inspection.identity = facts.identity;
    inspection.checks.push(...checkServer(facts, tableSyncWorkers), ...(await checkReplication(connection, facts)));
    // The catalogs that follow are not all there in older versions.
    if (facts.versionNumber < OLDEST_VERSION) return;
    inspection.retention = { ...(await readWalUsage(client)), atMs: Date.now(), limitBytes: facts.retentionLimitBytes };
    const definition = await readDefinition(client, publication);
    if (!definition) {
      inspection.checks.push(missingPublication(publication, await readPublicationRules(client)));
      return;
    }
    inspection.publishesAllTables = definition.allTables;
    inspection.operations = definition.operations;
    const shapes = (await readPublication(client, publication))?.tables ?? [];
    inspection.tables = await toCheckedTables(client, definition, shapes);
    inspection.schemas = definition.schemas;
    const storing = await readStoringTables(client);
    inspection.lineages = lineagesOf(storing);
    inspection.checks.push(
      ...checkPublication(definition, inspection.tables, facts.role),
      ...describeHazards(findWriteHazards(definition, storing)),
    );
    // Only the figure shown for the WAL budget rests on it, so a source that cannot say is not refused.
    inspection.databaseBytes = await readDatabaseBytes(client).catch(() => null);
  }).catch((error: unknown) => inspection.checks.push(causeAsCheck(diagnose(error, 'source'))));
  return inspection;
}
