// No index of Tailrace's is unique, but any index can still refuse a row: a value may be too large for it, or its
// expression may fail. The source does not vouch for the row, since it may have dropped the index first, and a column
// may be masked here. An index can also stand in the way of a change of type. One rule covers all of these: the indexes
// that may be to blame are dropped, and the write is tried again. The builder brings back those that it then can build.
import { isDeepStrictEqual } from 'node:util';
import pg from 'pg';
import { TryAgain } from '@/lib/engine/contract/errors';
import type { TableName } from '@/lib/model/tables/table-name';
import type { ColumnShape, TableShape } from '@/lib/model/tables/table-shape';
import { EXPRESSION_ATTNUMS } from '@/lib/postgres/catalog/read-indexes';
import { closeConnection } from '@/lib/postgres/connection/connection';
import { quoteTable } from '@/lib/postgres/identifiers';
import { SQLSTATE } from '@/lib/postgres/sqlstate';
import { destinationName } from '../definition';
import { asDestination } from '../errors';
import { markOf, OWN_INDEXES } from './own-indexes';
import type { UpkeepContext } from './upkeep-context';

interface OwnIndex extends TableName {
  isComputed: boolean;
  /** It stores values of no fixed length. */
  isWide: boolean;
  columns: string[];
}

// A write that failed may have renamed the table first, so it is also looked for under the names in its record.
const OF_TABLE_SQL = `
  select o.schema_name as schema, x.relname as name, i.indexprs is not null or i.indpred is not null as "isComputed",
    exists (select from pg_attribute where attrelid = x.oid and attlen < 0) as "isWide",
    array(select attname::text from pg_attribute
          where attrelid = c.oid and attnum = any (i.indkey::int2[] || ${EXPRESSION_ATTNUMS})) as columns
  from ${OWN_INDEXES} where (o.schema_name, o.table_name) in (
    select $2::text, $3::text union all select $4 || (placed ->> 'schema'), placed ->> 'name'
    from _tailrace.table_records, unnest(array[record -> 'shape', record #> '{load,previous}']) shape,
      coalesce(shape -> 'as', shape) placed
    where pipeline_id = $1 and source_oid = $5)`;

function databaseErrorIn(error: unknown): pg.DatabaseError | undefined {
  if (error instanceof pg.DatabaseError) return error;
  return error instanceof Error ? databaseErrorIn(error.cause) : undefined;
}

/** A write that may change the types of columns, from those of `previous` if that is known. */
export interface Reshaping {
  previous: TableShape | undefined;
}

function findRetyped({ columns }: TableShape, { previous }: Reshaping): string[] {
  const isRetyped = (was: ColumnShape): boolean =>
    columns.some(({ attnum, type }) => attnum === was.attnum && !isDeepStrictEqual(type, was.type));
  return previous?.columns.filter(isRetyped).map(({ name }) => name) ?? [];
}

/** Undefined for an error that no index causes. Postgres names the index only when a B-tree entry is too large. */
function blameFor(
  { code = '', constraint, routine, where }: pg.DatabaseError,
  retyped: string[] | undefined,
): ((indexes: OwnIndex[]) => OwnIndex[]) | undefined {
  const carried = (all: OwnIndex[]): OwnIndex[] => all.filter(({ name }) => markOf(name));
  if (code.startsWith('54'))
    return (all) => carried(all).filter((one) => (constraint ? one.name === constraint : one.isWide || one.isComputed));
  if (/^(22|XX)/.test(code)) return (all) => carried(all).filter(({ isComputed }) => isComputed);
  // A column of an empty table was given a type that has no hash function.
  if (routine?.startsWith('hash_')) return (all) => all.filter(({ name }) => !markOf(name));
  // With a context, the error comes from inside a user's trigger.
  if (!retyped || where || !code.startsWith('42') || code === SQLSTATE.insufficientPrivilege) return undefined;
  return (all) => all.filter(({ columns }) => retyped.length === 0 || columns.some((name) => retyped.includes(name)));
}

export class IndexNet {
  /** By the OIDs of their tables on the source. */
  private readonly blamed = new Map<number, { shape: TableShape; indexes: OwnIndex[] }>();
  private readonly failedDrops = new Map<number, unknown>();

  constructor(
    private readonly context: UpkeepContext,
    private readonly onDropped: (shape: TableShape, indexName: string) => void,
  ) {}

  /** Throws TryAgain in place of a write's error, where one of Tailrace's indexes may have caused it. */
  async explain(shape: TableShape, error: unknown, reshaping?: Reshaping): Promise<never> {
    const cause = databaseErrorIn(error);
    const blame = cause && blameFor(cause, reshaping && findRetyped(shape, reshaping));
    if (!blame || error instanceof TryAgain || this.context.assignment.purpose === 'move') throw error;
    const { control, assignment, schemaPrefix } = this.context;
    const { schema, name } = destinationName(schemaPrefix, shape);
    const { rows } = await asDestination(() =>
      control.use((client) =>
        client.query<OwnIndex>(OF_TABLE_SQL, [assignment.pipelineId, schema, name, schemaPrefix, shape.oid]),
      ),
    );
    const indexes = blame(rows);
    if (indexes.length === 0) throw error;
    // A reader's lock kept them from being dropped. The table then fails alone and is retried, as with any other lock.
    const failedDrop = this.failedDrops.get(shape.oid);
    if (this.failedDrops.delete(shape.oid)) throw failedDrop;
    this.blamed.set(shape.oid, { shape, indexes });
    throw new TryAgain('One of Tailrace’s indexes was in the way of a write, which is made again without it.');
  }

  /** Call before a writer is opened. Until the writer that failed has been closed, it may have the table locked. */
  async dropBlamed(connect: () => Promise<pg.Client>): Promise<void> {
    for (const [oid, { shape, indexes }] of this.blamed) {
      this.blamed.delete(oid);
      const client = await connect();
      try {
        await asDestination(() => client.query(`drop index if exists ${indexes.map(quoteTable).join(', ')}`));
        for (const { name } of indexes) this.onDropped(shape, name);
      } catch (error) {
        this.failedDrops.set(oid, error);
      } finally {
        closeConnection(client);
      }
    }
  }
}
