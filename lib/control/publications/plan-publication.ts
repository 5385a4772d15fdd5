import type pg from 'pg';
import { OPERATIONS } from '@/lib/model/api/requests';
import type { PublicationCheck, PublishedTable, UpdatePublicationRequest } from '@/lib/model/publications/api';
import { findWriteHazards, type Definition, type WriteHazard } from '@/lib/model/publications/write-hazards';
import { listTables } from '@/lib/model/tables/table-list';
import { tableKey, tableLabel } from '@/lib/model/tables/table-name';
import { readAllTables } from '@/lib/postgres/catalog/all-tables';
import { readStoringTables } from '@/lib/postgres/catalog/storing-tables';
import { readServerFacts } from '@/lib/postgres/connection/server-facts';
import { HAS_TABLE_RULES } from '@/lib/postgres/publications/publication-definition';
import { compareTables, isSameRule } from '@/lib/postgres/publications/publication-sql';
import { malformed } from '../control-error';
import { describeHazards } from './hazard-checks';
import { examineRules } from './rule-checks';

const MAX_NEW_FILTERS = 1000;

export interface Plan {
  /** Null for a new publication. */
  before: Definition | null;
  after: Definition;
  checks: PublicationCheck[];
}

function blocking(code: string, message: string, fix: string): PublicationCheck {
  return { code, severity: 'blocking', message, fix };
}

function withoutRepeats(tables: PublishedTable[]): PublishedTable[] {
  const byKey = new Map<string, PublishedTable>();
  for (const given of tables) {
    const table = { ...given, columns: given.columns && [...new Set(given.columns)] };
    const earlier = byKey.get(tableKey(table));
    if (earlier && !isSameRule(table, earlier)) {
      throw malformed('tables', `${tableLabel(table)} is listed twice, with different columns or row filters.`);
    }
    byKey.set(tableKey(table), table);
  }
  return [...byKey.values()];
}

async function checkTables(
  client: pg.Client,
  after: Definition,
  added: PublishedTable[],
  reserved: string[],
): Promise<PublicationCheck[]> {
  const { versionNumber } = await readServerFacts(client);
  const known = new Map((await readAllTables(client)).map((table) => [tableKey(table), table]));
  const missing = added.filter((table) => !known.has(tableKey(table)));
  const own = added.filter(({ schema }) => reserved.includes(schema));
  const ruled = after.tables.filter(({ columns, rowFilter }) => columns ?? rowFilter);
  const roots = after.viaPartitionRoot ? [] : ruled.filter((table) => known.get(tableKey(table))?.isPartitioned);
  return [
    after.allTables &&
      added.length > 0 &&
      blocking('publishes_all_tables', 'This publication is for all tables, and lists none.', 'Create another one.'),
    !after.allTables &&
      after.tables.length + after.schemas.length === 0 &&
      blocking('publication_empty', 'The publication would be empty.', 'Choose at least one table.'),
    missing.length > 0 &&
      blocking(
        'table_missing',
        `The source cannot publish ${listTables(missing)}: there is no such table, or it is unlogged.`,
        'Check the spelling and the letter case of the names.',
      ),
    own.length > 0 &&
      blocking('publishes_own_tables', `Tailrace keeps its own state in ${listTables(own)}.`, 'Leave those out.'),
    ruled.length > 0 &&
      versionNumber < HAS_TABLE_RULES &&
      blocking('postgres_too_old', 'Column lists and row filters need Postgres 15 or later.', 'Publish whole tables.'),
    roots.length > 0 &&
      blocking(
        'rule_needs_root',
        `A column list or row filter on the partitioned ${listTables(roots)} works only through the root.`,
        'Publish partitions through the root, or publish the table whole.',
      ),
    after.schemas.length > 0 &&
      ruled.some(({ columns }) => columns) &&
      blocking('rule_beside_schema', 'A publication of whole schemas takes no column list.', 'Publish all columns.'),
  ].filter((check) => check !== false);
}

/** Harm that is there already only warns, so that a broken publication can be mended a table at a time. */
export async function checkWrites(
  client: pg.Client,
  before: Definition | null,
  after: Definition,
): Promise<PublicationCheck[]> {
  const tables = await readStoringTables(client);
  const keyOf = ({ cause, table }: WriteHazard): string => `${cause} ${tableKey(table)}`;
  const refusesMore = (['update', 'delete'] as const).some(
    (operation) => after.operations.includes(operation) && !before?.operations.includes(operation),
  );
  const present = new Set(before && !refusesMore ? findWriteHazards(before, tables).map(keyOf) : []);
  const hazards = findWriteHazards(after, tables);
  const [old, fresh] = [true, false].map((isOld) => hazards.filter((one) => present.has(keyOf(one)) === isOld));
  return [...describeHazards(fresh ?? [], 'blocking'), ...describeHazards(old ?? [], 'warning')];
}

/** Works out what a request comes to and what stands in its way, with no need of the right to carry it out. */
export async function planPublication(
  client: pg.Client,
  request: UpdatePublicationRequest & { name: string },
  before: Definition | null,
  reserved: string[],
): Promise<Plan> {
  const present = before?.tables ?? [];
  const { dropped, added } = compareTables<PublishedTable>(present, withoutRepeats(request.tables ?? present));
  if (added.filter(({ rowFilter }) => rowFilter).length > MAX_NEW_FILTERS) {
    throw malformed('tables', 'One request can set at most 1,000 row filters.');
  }
  const { rules, checks } = await examineRules(client, request.name, added, present);
  const gone = new Set(dropped.map(tableKey));
  const after: Definition = {
    allTables: false,
    schemas: [],
    ...before,
    name: request.name,
    operations: OPERATIONS.filter((one) => (request.operations ?? before?.operations)?.includes(one) ?? true),
    viaPartitionRoot: request.viaPartitionRoot ?? before?.viaPartitionRoot ?? true,
    tables: [...present.filter((table) => !gone.has(tableKey(table))), ...rules],
  };
  checks.push(...(await checkTables(client, after, added, reserved)), ...(await checkWrites(client, before, after)));
  return { before, after, checks };
}
