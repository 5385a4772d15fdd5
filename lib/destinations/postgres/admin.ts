import type pg from 'pg';
import type {
  DestinationAdmin,
  DestinationInspection,
  DestinationProblem,
} from '@/lib/engine/contract/destination-admin';
import { BOOKKEEPING_SCHEMA } from '@/lib/model/pipelines/destination';
import type { DestinationColumns } from '@/lib/model/tables/api';
import { tableKey, type TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { readColumns } from '@/lib/postgres/catalog/table-columns';
import { withConnection } from '@/lib/postgres/connection/connection';
import { quoteName } from '@/lib/postgres/identifiers';
import { onlyRow } from '@/lib/postgres/only-row';
import { hasBookkeeping } from './bookkeeping-schema';
import { destinationName, type PostgresSettings } from './definition';
import { asDestination } from './errors';
import { asArrays, inspectExistingTables } from './existing-tables';
import { finishMove } from './move/finish-move';
import { ledgerTable } from './move/ledger';
import { IDLE_CLAIMS } from './ownership';
import { FINISHED_EPOCH } from './progress';
import { dropLeftovers } from './staging-table';
import { isUsableSchemaName } from './stored-types';
import { endOtherWriters } from './take-over';
import { createExtensions, findTextColumns } from './text-columns';
import { dropInvalidIndexes } from './upkeep/own-indexes';
import { findReader } from './upkeep/reader-role';

const TIMEOUT_MS = 20_000;

interface DatabaseFacts {
  systemIdentifier: string;
  database: string;
  role: string;
  readOnly: boolean;
  mayCreateSchemas: boolean;
  mayKeepBooks: boolean;
}

const FACTS_SQL = `
  select (select system_identifier::text from pg_control_system()) as "systemIdentifier",
    current_database() as database, current_user as role,
    current_setting('transaction_read_only')::bool as "readOnly",
    has_database_privilege(current_database(), 'create') as "mayCreateSchemas",
    (select coalesce(bool_and(has_schema_privilege(n.oid, 'usage') and has_table_privilege(c.oid, privilege)), true)
     from pg_class c join pg_namespace n on n.oid = c.relnamespace, unnest(array['select', 'insert', 'update', 'delete']) privilege
     where n.nspname = '${BOOKKEEPING_SCHEMA}' and c.relkind = 'r') as "mayKeepBooks"`;

function notWritable(message: string, fix: string, sql?: string): DestinationProblem {
  return { code: 'destination_not_writable', message, fix, sql };
}

async function findRightsProblems(
  client: pg.Client,
  facts: DatabaseFacts,
  schemas: string[],
): Promise<DestinationProblem[]> {
  if (facts.readOnly) {
    return [
      notWritable('The destination is read-only.', 'Connect to the primary, and check default_transaction_read_only.'),
    ];
  }
  const role = quoteName(facts.role);
  const grant = 'Run this at the destination as an administrator.';
  const { rows } = await client.query<{ name: string; allowed: boolean | null }>(
    `select name, has_schema_privilege(n.oid, 'create') and has_schema_privilege(n.oid, 'usage') as allowed
     from unnest($1::text[]) name left join pg_namespace n on n.nspname = name`,
    [schemas],
  );
  const problems = rows
    .filter(({ allowed }) => allowed === false)
    .map(({ name }) =>
      notWritable(
        `The role ${role} may not create tables in the destination's schema ${quoteName(name)}.`,
        grant,
        `grant usage, create on schema ${quoteName(name)} to ${role};`,
      ),
    );
  const absent = rows.filter(({ allowed }) => allowed === null).map(({ name }) => quoteName(name));
  if (absent.length > 0 && !facts.mayCreateSchemas) {
    const message = `The role ${role} may not create the schemas that the destination lacks: ${absent.join(', ')}.`;
    problems.push(notWritable(message, grant, `grant create on database ${quoteName(facts.database)} to ${role};`));
  }
  if (!facts.mayKeepBooks) {
    const sql = `grant usage on schema ${BOOKKEEPING_SCHEMA} to ${role};\ngrant select, insert, update, delete on all tables in schema ${BOOKKEEPING_SCHEMA} to ${role};`;
    problems.push(notWritable(`The role ${role} may not write Tailrace's checkpoints at the destination.`, grant, sql));
  }
  return problems;
}

function findNameProblems(schemas: string[]): DestinationProblem[] {
  return schemas
    .filter((name) => !isUsableSchemaName(name))
    .map((name) => ({
      code: 'destination_schema_name',
      message: `The destination cannot have a schema ${quoteName(name)}: the name is reserved, or longer than 63 bytes.`,
      fix: 'Choose another schema prefix.',
    }));
}

async function inspect(client: pg.Client, schemaPrefix: string, tables: TableShape[]): Promise<DestinationInspection> {
  const facts = onlyRow(await client.query<DatabaseFacts>(FACTS_SQL));
  const keepsBooks = await hasBookkeeping(client);
  const targets = tables.map((table) => destinationName(schemaPrefix, table));
  const schemas = [...new Set(targets.map(({ schema }) => schema))];
  const problems = [
    ...findNameProblems(schemas),
    ...(await findRightsProblems(client, facts, keepsBooks ? schemas : [...schemas, BOOKKEEPING_SCHEMA])),
  ];
  const found = await inspectExistingTables(client, tables, {
    schemaPrefix,
    role: facts.role,
    readsClaims: keepsBooks && facts.mayKeepBooks,
  });
  const present = new Set(found.existing.filter(({ isDropped }) => !isDropped).map(({ table }) => tableKey(table)));
  const absent = tables.filter((table) => !present.has(tableKey(table)));
  const textColumns = await findTextColumns(client, absent, { schemaPrefix, role: facts.role });
  const identity = { systemIdentifier: facts.systemIdentifier, database: facts.database };
  return { ...found, identity, textColumns, problems: [...problems, ...found.problems] };
}

async function readColumnsAt(client: pg.Client, target: TableName): Promise<DestinationColumns> {
  const columns = (await readColumns(client, [target])).get(tableKey(target));
  return { columns: columns?.map(({ name, type }) => ({ name, type })) ?? null, ignoresCase: false };
}

/** A move that has been cut over keeps its row, which is what shuts it out. */
async function forget(client: pg.Client, pipelineId: string): Promise<void> {
  if (!(await hasBookkeeping(client))) return;
  await endOtherWriters(client, pipelineId);
  await dropInvalidIndexes(client, pipelineId);
  await client.query('delete from _tailrace.pipelines where id = $1 and epoch < $2', [pipelineId, FINISHED_EPOCH]);
  await client.query(`delete from _tailrace.owned_tables where pipeline_id = $1`, [pipelineId]);
  await client.query(`drop table if exists ${ledgerTable(pipelineId)}`);
  await dropLeftovers(client, pipelineId, []);
}

async function release(client: pg.Client, targets: TableName[]): Promise<void> {
  await client.query(
    `delete from _tailrace.owned_tables where (pipeline_id, schema_name, table_name) in (${IDLE_CLAIMS})
       and (schema_name, table_name) in (select * from unnest($1::text[], $2::text[]))`,
    asArrays(targets),
  );
}

export function postgresAdmin({ connection, schemaPrefix }: PostgresSettings): DestinationAdmin {
  const briefly = <Result>(
    work: (client: pg.Client) => Promise<Result>,
    signal = AbortSignal.timeout(TIMEOUT_MS),
  ): Promise<Result> =>
    asDestination(() =>
      withConnection(connection, { applicationName: 'tailrace', session: { lock_timeout: '5s' }, signal }, work),
    );
  return {
    inspect: (tables) => briefly((client) => inspect(client, schemaPrefix, tables)),
    inspectReader: (role, tables) =>
      briefly((client) => findReader(client, role, [...new Set(tables.map(({ schema }) => schemaPrefix + schema))])),
    readColumns: (table) => briefly((client) => readColumnsAt(client, destinationName(schemaPrefix, table))),
    forget: (pipelineId) => briefly((client) => forget(client, pipelineId)),
    finishMove: (pipelineId, step, signal) => briefly((client) => finishMove(client, pipelineId, step), signal),
    createExtensions: (names) => briefly((client) => createExtensions(client, names)),
    release: (targets) => briefly((client) => release(client, targets)),
  };
}
