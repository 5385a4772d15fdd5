// A table with no key has its rows found by all of their values, which reads the whole table unless an index narrows
// the search first. Any selective index will do. Where there is none, Tailrace makes one on a hash of the row, whose
// entries are four bytes long and whose expression cannot fail.
import type pg from 'pg';
import type { NetChanges, TargetShape } from '@/lib/engine/contract/changes';
import { PreparationNeeded } from '@/lib/engine/contract/errors';
import type { TableName } from '@/lib/model/tables/table-name';
import { EXPRESSION_ATTNUMS } from '@/lib/postgres/catalog/read-indexes';
import { closeConnection } from '@/lib/postgres/connection/connection';
import { quoteName, quoteNames, quoteTable } from '@/lib/postgres/identifiers';
import { destinationName } from '../definition';
import { treeOf } from '../stored-table';
import type { WriterContext } from '../writer-context';
import { CLAIMED_TABLES, FINDER_PREFIX, IS_MADE, makeMark } from './own-indexes';

/** The first key of an index. `column` is its name, unless it is a hash of the row. */
export interface RowFinder {
  expression: string;
  column: string | null;
}

/** A smaller table is read in a few tens of milliseconds. */
const INDEX_FROM_BYTES = 1024 ** 2;
/** Up to this size, a build takes about as long as moving the table to a slot of its own would. */
const BRIEF_BUILD_BYTES = 16 * 1024 ** 2;
/** An index is selective if a value, or NULL, stands for no larger share of the rows than this. */
const MOST_SHARE_PER_VALUE = 0.005;
const LOOK_AFTER_ROWS = 5000;
const LOOK_AFTER_MS = 10_000;
const BUILD_AGAIN_AFTER_MS = 600_000;

/** Each has a hash function, under which values that print alike hash alike. */
const HASHABLE = `'{bool,int2,int4,int8,float4,float8,numeric,text,varchar,bpchar,bytea,uuid,date,time,timetz,timestamp,timestamptz,interval,inet,cidr,macaddr,jsonb}'::regtype[]`;

interface Facts {
  bytes: number;
  isPartitioned: boolean;
  finder: RowFinder | null;
  mayBuild: boolean;
  /** This transaction has altered it, so a build on another connection would see other columns. */
  isAltered: boolean;
  hashable: string[];
}

const FACTS_SQL = `
  select (select sum(pg_relation_size(part)) from unnest(${treeOf('c.oid')}) part)::float8 as bytes, c.relkind = 'p' as "isPartitioned",
    ${IS_MADE} and has_schema_privilege(c.relnamespace, 'create') as "mayBuild",
    exists (select from pg_locks where relation = c.oid and pid = pg_backend_pid() and mode = 'AccessExclusiveLock') as "isAltered",
    array(select attname::text from pg_attribute join pg_type y on y.oid = atttypid
          where attrelid = c.oid and attname = any ($4::text[]) and attcollation = y.typcollation
            and (y.oid = any (${HASHABLE}) or typcategory = 'A' and typelem = any (${HASHABLE})) order by attnum) as hashable,
    (select json_build_object('expression', expression, 'column', a.attname)
     from pg_index i join pg_opclass class on class.oid = i.indclass[0] and class.opcdefault
     join pg_am on pg_am.oid = class.opcmethod and amname = 'btree'
     left join pg_attribute a on a.attrelid = c.oid and a.attnum = i.indkey[0]
     left join pg_stats s on (s.schemaname, s.tablename, s.attname) = ($2::name, $3::name, a.attname) and s.inherited = (c.relkind = 'p'),
       pg_get_indexdef(i.indexrelid, 1, false) expression
     where i.indrelid = c.oid and i.indisvalid and i.indpred is null and case when a.attname is null
       then starts_with(expression, 'hash_record(ROW(') and ${EXPRESSION_ATTNUMS} <@ array(
         select attnum from pg_attribute where attrelid = c.oid and attname = any ($4::text[]))
       else a.attname = any ($4::text[]) and a.attcollation = i.indcollation[0]
         and (select typcategory <> 'A' from pg_type where oid = a.atttypid)
         and coalesce(greatest(s.null_frac, s.most_common_freqs[1]) <= ${MOST_SHARE_PER_VALUE}, true) end
     order by a.attname is null desc, s.attname is null, i.indexrelid limit 1) as finder
  from ${CLAIMED_TABLES} where o.schema_name = $2::text and o.table_name = $3::text`;

interface Known {
  facts: Facts | undefined;
  readAtMs: number;
  rowsAdded: number;
}

/** Finds each keyless table the index that its deletes go by. It lasts for a session. */
export class RowFinders {
  private readonly known = new WeakMap<TargetShape, Known>();
  /** When a build was last tried that has given no index, so that a build which fails is not tried for each batch. */
  private readonly triedAtMs = new Map<number, number>();

  constructor(private readonly context: Pick<WriterContext, 'assignment' | 'schemaPrefix' | 'connect' | 'note'>) {}

  /** Call with every batch. Throws PreparationNeeded where an index is to be built first. */
  async find(client: pg.Client, shape: TargetShape, { deletes, inserts }: NetChanges): Promise<RowFinder | undefined> {
    if (shape.key.length > 0 || shape.isStaging) return undefined;
    const known = this.known.get(shape);
    if (known) known.rowsAdded += inserts.length - deletes.length;
    if (deletes.length === 0) return undefined;
    const isLarge = (facts: Facts | undefined): facts is Facts => (facts?.bytes ?? 0) >= INDEX_FROM_BYTES;
    if (
      known &&
      (isLarge(known.facts) ? Date.now() - known.readAtMs < LOOK_AFTER_MS : known.rowsAdded < LOOK_AFTER_ROWS)
    )
      return known.facts?.finder ?? undefined;

    const { assignment, schemaPrefix } = this.context;
    const target = destinationName(schemaPrefix, shape);
    const values = [assignment.pipelineId, target.schema, target.name, shape.columns.map(({ name }) => name)];
    const [facts] = (await client.query<Facts>({ name: 'read_row_finder', text: FACTS_SQL, values })).rows;
    this.known.delete(shape);
    if (facts?.finder) this.triedAtMs.delete(shape.oid);
    if (facts?.isAltered) return facts.finder ?? undefined;
    if (isLarge(facts) && !facts.finder && facts.hashable.length > 0) this.provide(shape, target, facts);
    this.known.set(shape, { facts, readAtMs: Date.now(), rowsAdded: 0 });
    return facts?.finder ?? undefined;
  }

  private provide(shape: TargetShape, target: TableName, { hashable, mayBuild, bytes, isPartitioned }: Facts): void {
    const { assignment, note, connect } = this.context;
    // A move has to end with the source's schema, and the source's own indexes are on their way.
    if (assignment.purpose === 'move') return;
    const definition = `on ${quoteTable(target)} (pg_catalog.hash_record(row(${quoteNames(hashable)})))`;
    if (!mayBuild || Date.now() - (this.triedAtMs.get(shape.oid) ?? 0) < BUILD_AGAIN_AFTER_MS) {
      note({
        table: shape,
        code: 'keyless_table_scanned',
        text: `Each batch of updates or deletes reads all of ${quoteTable(target)} at the destination, and other tables wait meanwhile. It has no key, and no index that finds its rows.`,
        hint: `Give it a primary key on the source, or run this at the destination.\n\ncreate index ${isPartitioned ? '' : 'concurrently '}${definition};`,
      });
      return;
    }
    // Nothing writes the table meanwhile, and a plain build reads it once, waits for no reader and leaves nothing if cut short.
    const build = async (): Promise<void> => {
      this.triedAtMs.set(shape.oid, Date.now());
      const client = await connect();
      const name = quoteName(FINDER_PREFIX + makeMark(assignment.pipelineId, shape.oid, Date.now()));
      await client.query(`create index ${name} ${definition}`).finally(() => closeConnection(client));
    };
    throw new PreparationNeeded('It has no key, so the destination is building an index that finds its rows.', {
      isBrief: bytes <= BRIEF_BUILD_BYTES,
      run: () => build().catch(() => undefined),
    });
  }
}
