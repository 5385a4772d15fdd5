import { causeAsCheck } from '@/lib/control/control-error';
import { readReplicaMode, type ReplicaMode } from '@/lib/destinations/postgres/user-rules';
import type { ExistingTable } from '@/lib/engine/contract/destination-admin';
import { DiagnosedError } from '@/lib/model/failure';
import { hasPostgresConnection } from '@/lib/model/pipelines/destinations-api';
import type { Check } from '@/lib/model/sources/api';
import type { ConnectionSettings } from '@/lib/model/sources/connection';
import { listNames } from '@/lib/model/tables/table-list';
import type { TableName } from '@/lib/model/tables/table-name';
import { diagnose, type Side } from '@/lib/postgres/connection/diagnose';
import { withBriefConnection } from '@/lib/postgres/connection/with-brief-connection';
import { dumpSchema } from '@/lib/postgres/dump/run-pg-dump';
import { mayBeSameDatabase } from '../../pipelines/preflight/compare-databases';
import type { Candidate } from '../../pipelines/preflight/examine';
import { SAME_DATABASE, type Databases } from '../../pipelines/preflight/overlap-checks';
import { checkMoveChoices } from './choices';
import { checkDestination } from './destination-checks';
import { readDestinationFacts, readSourceFacts, type SourceFacts } from './facts';
import { readLeftBehind } from './left-behind';
import { checkSource } from './source-checks';

const DUMP_LIMIT_MS = 30_000;
/** Under a second, after which Postgres could take it for a deadlock, and cancel a migration. */
const DUMP_LOCK_WAIT_MS = 800;

/** A move makes the source's own columns and types, and has its own words for the rest. */
const FOR_REPORTING_ALONE = [
  'generated_columns',
  'operations_omitted',
  'initial_sync_unknown_tables',
  'same_database',
  'destination_is_state_store',
];

/** What the checks that every pipeline gets have found. */
interface Examined {
  checks: Check[];
  connection: ConnectionSettings;
  databases: Databases;
  published: TableName[];
  existing: ExistingTable[];
}

/** The checks that every pipeline gets, as they apply to a move. */
function asForMove(checks: Check[]): Check[] {
  return checks
    .filter(({ code }) => !FOR_REPORTING_ALONE.includes(code))
    .map((check) => ({
      ...check,
      // A cutover needs every table to be Live.
      severity: check.code === 'table_not_replicable' ? 'blocking' : check.severity,
      fix: check.fix.replace(/an?(other)? schema prefix/, 'an empty database'),
    }));
}

async function checkApart({ source, destination, stateStore }: Databases): Promise<Check[]> {
  const blocking = (code: string, message: string, fix: string): Check[] => [
    { code, severity: 'blocking', message, fix },
  ];
  if (source.identity && (await mayBeSameDatabase(source, stateStore))) {
    const message = "The source holds Tailrace's own state store, which the cutover would make read-only.";
    return blocking('source_is_state_store', message, 'Run this move from a Tailrace whose state store is elsewhere.');
  }
  if (!destination.identity) return [];
  const fix = 'Choose an empty database.';
  if (source.identity && (await mayBeSameDatabase(source, destination)))
    return blocking(SAME_DATABASE.code, SAME_DATABASE.message, fix);
  if (await mayBeSameDatabase(destination, stateStore))
    return blocking('destination_is_state_store', "The destination is Tailrace's own state store.", fix);
  return [];
}

/** A dump that is still going when the time is up has connected and taken its locks, which is all that is in doubt. */
async function checkDump(connection: ConnectionSettings, serverVersion: number): Promise<Check[]> {
  const signal = AbortSignal.timeout(DUMP_LIMIT_MS);
  try {
    await dumpSchema(connection, { serverVersion, applicationName: 'tailrace', signal, lockWaitMs: DUMP_LOCK_WAIT_MS });
    return [];
  } catch (error) {
    if (error instanceof DiagnosedError) return [causeAsCheck(error)];
    if (!signal.aborted) throw error;
    const message = `pg_dump had not read the source's schema after ${DUMP_LIMIT_MS / 1000} s.`;
    const fix = 'A very large schema takes that long. Otherwise look for a view that another session has locked.';
    return [{ code: 'pg_dump_slow', severity: 'warning', message, fix }];
  }
}

function checkReplicaMode({ hasTriggers }: SourceFacts, { isUsed, grantSql }: ReplicaMode): Check | false {
  return (
    hasTriggers &&
    !isUsed && {
      code: 'move_triggers_wait',
      severity: 'warning',
      message:
        "The destination's role may not set session_replication_role, so triggers and foreign keys wait for the cutover, which then takes longer.",
      fix: grantSql
        ? 'To have them made beforehand, run this at the destination as a superuser.'
        : 'To have them made beforehand, connect to the destination as a superuser.',
      sql: grantSql,
    }
  );
}

/** Published tables are not among these, since they need consent. */
function checkNamesakes({ objects }: SourceFacts, keys: string[], { published }: Examined): Check | false {
  const present = new Set(keys);
  const consented = new Set(published.map(({ schema, name }) => `${schema}.${name}`.replaceAll('"', '')));
  const namesakes = objects.filter(({ key }) => present.has(key) && !consented.has(key.replaceAll('"', '')));
  return (
    namesakes.length > 0 && {
      code: 'move_objects_exist',
      severity: 'warning',
      message: `The destination already has ${listNames(namesakes.map(({ label }) => `the ${label}`))}. What is there is kept, and blocks the cutover if it differs from the source's.`,
      fix: 'Drop them there, or choose an empty database.',
    }
  );
}

/** Consent to replace tables may be as old as the first move, after which the newer rows are the destination's. */
function checkMovedBefore({ objects }: SourceFacts, usedTables: string[]): Check | false {
  const keys = new Set(objects.map(({ key }) => key));
  const tables = usedTables.filter((key) => keys.has(key));
  return (
    tables.length > 0 && {
      code: 'move_already_done',
      severity: 'blocking',
      message: `The source is read-only, as a cutover leaves it, and the destination has rows in ${listNames(tables)}. Moving again would replace them with older ones.`,
      fix: 'Choose an empty database.',
    }
  );
}

async function checkOtherEnd(
  { current }: Candidate,
  destination: ConnectionSettings,
  source: SourceFacts,
  examined: Examined,
): Promise<Check[]> {
  const isUnderWay = examined.existing.some(({ ownerPipelineId }) => ownerPipelineId === current?.id);
  return withBriefConnection(destination, 'destination', async (client) => {
    const facts = await readDestinationFacts(client, source);
    return [
      ...checkDestination(source, facts),
      !isUnderWay && checkMovedBefore(source, facts.usedTables),
      !isUnderWay && checkNamesakes(source, facts.objectKeys, examined),
      checkReplicaMode(source, await readReplicaMode(client)),
    ].filter((check) => check !== false);
  });
}

const failureOf =
  (side: Side) =>
  (error: unknown): Check[] => [causeAsCheck(diagnose(error, side))];

async function checkEnds(candidate: Candidate, examined: Examined, isApart: boolean): Promise<Check[]> {
  const { publication, destination: settings } = candidate;
  const { connection, databases } = examined;
  // An end that could not be read has a blocking check already.
  if (!databases.source.identity || !hasPostgresConnection(settings)) return [];
  const destination = settings.connection;
  const { source, leftBehind } = await withBriefConnection(connection, 'source', async (client) => ({
    source: await readSourceFacts(client),
    leftBehind: await readLeftBehind(client, { publication, destination }),
  }));
  const [ofDump, ofDestination] = await Promise.all([
    checkDump(connection, source.version),
    isApart && databases.destination.identity
      ? checkOtherEnd(candidate, destination, source, examined).catch(failureOf('destination'))
      : [],
  ]);
  return [...ofDump, ...ofDestination, ...checkSource(source), ...leftBehind];
}

/** All of a move's checks. Their number of round trips does not depend on the schema, but for pg_dump's own. */
export async function checkMove(candidate: Candidate, examined: Examined): Promise<Check[]> {
  const overlaps = await checkApart(examined.databases);
  const isApart = overlaps.length === 0;
  return [
    ...overlaps,
    ...checkMoveChoices(candidate, examined.published),
    // Nobody should be offered to replace the tables of the source or of the state store.
    ...asForMove(examined.checks).filter(({ code }) => isApart || code !== 'destination_tables_exist'),
    ...(await checkEnds(candidate, examined, isApart).catch(failureOf('source'))),
  ];
}
