import type pg from 'pg';
import type { DatabaseIdentity } from '@/lib/engine/contract/destination-admin';
import type { Check } from '@/lib/model/api/source';
import type { ConnectionSettings } from '@/lib/model/connection';
import { slotPrefix } from '@/lib/model/slot-names';
import { readAllTables } from '@/lib/postgres/all-tables';
import { readPublication } from '@/lib/postgres/catalog/read-publication';
import { diagnose } from '@/lib/postgres/diagnose';
import { readPublicationRules } from '@/lib/postgres/publications';
import { readServerFacts } from '@/lib/postgres/server-facts';
import { readTableRights } from '@/lib/postgres/table-rights';
import { withBriefConnection } from '@/lib/postgres/with-brief-connection';
import { causeAsCheck } from '../control-error';
import { checkPublication, missingPublication, type CheckedTable } from './publication-checks';
import { checkReplication } from './replication-check';
import { checkServer } from './server-checks';

export interface SourceInspection {
  checks: Check[];
  identity: DatabaseIdentity | null;
  publishesAllTables: boolean;
  tables: CheckedTable[];
}

interface SourceQuestion {
  connection: ConnectionSettings;
  publication: string;
  tableSyncWorkers: number;
  pipelineId: string | undefined;
}

async function readCheckedTables(client: pg.Client, publication: string): Promise<CheckedTable[]> {
  const shapes = (await readPublication(client, publication))?.tables ?? [];
  const rights = await readTableRights(
    client,
    shapes.map(({ oid }) => oid),
  );
  const listed = new Map((await readAllTables(client)).map((table) => [table.oid, table]));
  return shapes.flatMap((shape) => {
    const { oid, columns, problem } = shape;
    const [table, itsRights] = [listed.get(oid), rights.get(oid)];
    return table && itsRights ? [{ ...table, ...itsRights, columns, problem, shape }] : [];
  });
}

/** Keeps what it has found when the source fails part of the way through. */
export async function inspectSource({
  connection,
  publication,
  tableSyncWorkers,
  pipelineId,
}: SourceQuestion): Promise<SourceInspection> {
  const inspection: SourceInspection = { checks: [], identity: null, publishesAllTables: false, tables: [] };
  await withBriefConnection(connection, 'source', async (client) => {
    const facts = await readServerFacts(client, pipelineId && slotPrefix(pipelineId));
    inspection.identity = facts.identity;
    inspection.checks.push(...checkServer(facts, tableSyncWorkers), ...(await checkReplication(connection, facts)));
    const publications = await readPublicationRules(client);
    const rules = publications.find(({ name }) => name === publication);
    if (!rules) {
      inspection.checks.push(missingPublication(publication, publications));
      return;
    }
    inspection.publishesAllTables = rules.allTables;
    inspection.tables = await readCheckedTables(client, publication);
    inspection.checks.push(...checkPublication(rules, inspection.tables, facts.role));
  }).catch((error: unknown) => inspection.checks.push(causeAsCheck(diagnose(error, 'source').diagnosis)));
  return inspection;
}
