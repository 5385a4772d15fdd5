import type pg from 'pg';
import type { DatabaseIdentity } from '@/lib/engine/contract/destination-admin';
import type { Check } from '@/lib/model/api/source';
import type { ConnectionSettings } from '@/lib/model/connection';
import { slotPrefix } from '@/lib/model/slot-names';
import { tableKey } from '@/lib/model/table-name';
import type { TableShape } from '@/lib/model/table-shape';
import { findWriteHazards, type Definition } from '@/lib/model/write-hazards';
import { readAllTables } from '@/lib/postgres/all-tables';
import { readPublication } from '@/lib/postgres/catalog/read-publication';
import { diagnose } from '@/lib/postgres/diagnose';
import { readDefinition } from '@/lib/postgres/publication-definition';
import { readPublicationRules } from '@/lib/postgres/publications';
import { whatIsRead } from '@/lib/postgres/rights-checks';
import { readServerFacts } from '@/lib/postgres/server-facts';
import { readTableRights } from '@/lib/postgres/table-rights';
import { readWalUsage } from '@/lib/postgres/wal-usage';
import { withBriefConnection } from '@/lib/postgres/with-brief-connection';
import { readStoringTables } from '@/lib/postgres/storing-tables';
import { causeAsCheck } from '../control-error';
import { describeHazards } from '../publications/hazard-checks';
import { checkPublication, missingPublication, type CheckedTable } from './publication-checks';
import { checkReplication } from './replication-check';
import type { RetentionFacts } from './retention-checks';
import { checkServer, OLDEST_VERSION } from './server-checks';

export interface SourceInspection {
  checks: Check[];
  identity: DatabaseIdentity | null;
  publishesAllTables: boolean;
  tables: CheckedTable[];
  retention: RetentionFacts | null;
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
    retention: null,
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
    const shapes = (await readPublication(client, publication))?.tables ?? [];
    inspection.tables = await toCheckedTables(client, definition, shapes);
    inspection.checks.push(
      ...checkPublication(definition, inspection.tables, facts.role),
      ...describeHazards(findWriteHazards(definition, await readStoringTables(client))),
    );
  }).catch((error: unknown) => inspection.checks.push(causeAsCheck(diagnose(error, 'source').diagnosis)));
  return inspection;
}
