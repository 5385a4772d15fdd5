// Decides how and when each difference between the schemas is put right. Pure.
//
// The source's catalog is ahead of the rows that the destination has. So whatever could refuse a row waits until its
// table has reached the schema's reading, and whatever the source has dropped goes at once. Dependencies are not worked
// out: tasks are in pg_dump's order, and one that comes too early fails and is tried again.
import type { Circumstances, Standing } from '@/lib/engine/contract/moving';
import type { DifferenceState } from '@/lib/model/moves/schema-status';
import { quoteLiteral } from '@/lib/postgres/identifiers';
import type { SchemaItem } from '@/lib/postgres/schema/schema-items';
import type { SourceItem, SourceSchema } from '@/lib/postgres/schema/source-schema';
import { alterLabelsSql } from './alter-labels';
import { attachSql, disownSql, releaseSql, remakeSql, type Partition } from './attach-partition';
import { matchOnMaking, SET_ASIDE, type Difference } from './compare-schemas';
import { unreadKey, type LedgerChanges } from './ledger';

export interface Script {
  sql: string;
  ledger?: LedgerChanges;
  /** It drops what is in its way, so it is committed only if the move can make all that again. */
  clearsWay?: boolean;
}

export interface Task {
  item: SchemaItem;
  summary: string;
  /** `now` is quick, and `build` is long. */
  when: 'now' | 'build' | Exclude<DifferenceState, 'building'>;
  /** The first that succeeds is enough. */
  scripts: Script[];
  /** What the operator could run instead. */
  cure?: string;
  /** It may turn out to be due as soon as a lock is released. */
  isObscured?: boolean;
}

export interface Situation extends Circumstances {
  pipelineId: string;
  /** Whether rows are written in replica mode, which keeps ordinary triggers and foreign keys from acting on them. */
  hasReplicaMode: boolean;
}

/** Dropping one of these loses rows or values, or has the columns of its type go with it. */
export const holdsData = ({ kind }: SchemaItem): boolean =>
  /^(table|column|sequence|type|schema|extension)$/.test(kind);

/** An application works as well with it as without. */
const isHarmless = ({ kind, isUnique }: SchemaItem): boolean =>
  !isUnique &&
  /^(index|statistics|privileges|comment|owner|option|storage|compression|use for clustering|validation|rows)/.test(
    kind,
  );

/** The key that a copy adds to a table that has none yet, and any index that the destination keeps for its own use. */
const isScaffolding = ({ naming }: SchemaItem): boolean => naming?.own.startsWith('tailrace_') === true;

const isPartitioned = (item: SchemaItem | undefined): boolean => item?.definition?.includes('partition by') === true;

const isGenerated = ({ kind, definition }: SchemaItem): boolean =>
  kind === 'column' && /\) (stored|virtual)$/.test(definition ?? '');

/** The partition that is none any more once this item has been dropped. */
const partitionEndedBy = ({ kind, partition }: SchemaItem): Partition | undefined =>
  kind === 'table' || kind === 'partition bounds' ? partition : undefined;

/** Of an object, or of a facet's object. */
const oidOf = ({ id }: SchemaItem): number => parseInt(id.slice(id.indexOf('/') + 1));

function moveClaimSql(table: SchemaItem): string {
  const oid = oidOf(table).toString();
  const name = `(select nspname::text, relname::text from pg_class c join pg_namespace n on n.oid = relnamespace where c.oid = ${oid})`;
  return `delete from _tailrace.owned_tables where (schema_name, table_name) = ${name} and relation <> ${oid};
    update _tailrace.owned_tables set (schema_name, table_name) = ${name} where relation = ${oid}`;
}

const IN_REPLICA_MODE = `select set_config('session_replication_role', 'replica', true) where current_setting('session_replication_role') <> 'replica';`;

const children = new WeakMap<SourceSchema, Map<string | null, SourceItem[]>>();

/** Its facets and inline constraints, and theirs. */
function madeWith(schema: SourceSchema, { name }: SourceItem): SourceItem[] {
  let byParent = children.get(schema);
  if (!byParent) {
    children.set(schema, (byParent = new Map<string | null, SourceItem[]>()));
    for (const item of schema.items.values()) {
      const siblings = byParent.get(item.parent) ?? [];
      if (!item.dumped) byParent.set(item.parent, siblings).get(item.parent)?.push(item);
    }
  }
  return (byParent.get(name) ?? []).flatMap((item) => [item, ...madeWith(schema, item)]);
}

/** A foreign key is validated apart (see `facets-sql.ts`), but Postgres before 18 cannot do so on a partitioned table. */
export function creation(schema: SourceSchema, wanted: SourceItem): Script | undefined {
  const { dumped, kind, parent } = wanted;
  const ledger: LedgerChanges = new Map(
    [wanted, ...madeWith(schema, wanted)].map((item) => [unreadKey(item.name), matchOnMaking(item)]),
  );
  if (wanted.isPlaceholder) ledger.set(unreadKey(wanted.name), { ...matchOnMaking(wanted), source: '' });
  if (!dumped) return wanted.createSql === undefined ? undefined : { sql: wanted.createSql, ledger };
  const isLazy = kind === 'foreign key' && !isPartitioned(schema.items.get(parent ?? ''));
  const sql = isLazy ? dumped.sql.replace(/( NOT VALID)?;\s*$/, ' NOT VALID;\n') : dumped.sql;
  return { sql: dumped.settings + sql + dumped.ownerSql + dumped.followers, ledger };
}

function dropping({ dropSql: sql, isFacet }: SchemaItem): Script[] {
  if (sql === undefined) return [];
  return isFacet ? [{ sql }] : [{ sql }, { sql: `${sql} cascade`, clearsWay: true }];
}

/** Quoted where it needs to be. */
const columnOf = ({ id }: SchemaItem): string => id.replace(/^\S+ column /, '');

/** Of a column, or of another facet of a table. */
const tableOf = ({ parent }: SchemaItem): string => (parent ?? '').replace(/^table /, '');

/** The column is now published, and the stream stops at one that its claim lacks. So this cannot wait for the stream. */
function dropExpressionSql(found: SchemaItem): string {
  return `alter table ${tableOf(found)} alter column ${columnOf(found)} drop expression;
    update _tailrace.owned_tables set column_names = parse_ident(${quoteLiteral(columnOf(found))}) || column_names
    where relation = ${oidOf(found).toString()}`;
}

/** The source had to drop them for its own ALTER TYPE, and may have made them again just as they were. */
function dropViewsSql(found: SchemaItem): string {
  const body = `declare one record; begin
    for one in select distinct (pg_identify_object('pg_class'::regclass, ev_class, 0)).* from pg_depend join pg_rewrite r on (r.tableoid, r.oid) = (classid, objid)
      join pg_attribute on (attrelid, attnum) = (refobjid, refobjsubid)
      where rulename = '_RETURN' and refclassid = 'pg_class'::regclass and refobjid = ${oidOf(found).toString()}
        and quote_ident(attname) = ${quoteLiteral(columnOf(found))}
    loop execute format('drop %s if exists %s cascade', one.type, one.identity); end loop; end`;
  return `do ${quoteLiteral(body)};`;
}

class Planner {
  private readonly areAllLive: boolean;

  constructor(private readonly situation: Situation) {
    const { isLevel, tables } = situation;
    this.areAllLive = isLevel && [...tables.values()].every((table) => table.isLevel && !table.isResting);
  }

  plan(difference: Difference): Task {
    switch (difference.kind) {
      case 'obscured':
        return {
          item: difference.wanted,
          when: 'waiting',
          summary: 'It waits for other work on its table.',
          scripts: [],
          isObscured: difference.isLocked,
        };
      case 'missing':
        return this.create(difference.wanted, difference.wasThere);
      case 'renamed':
        return this.rename(difference.wanted, difference.found);
      case 'changed':
        return this.change(difference);
      case 'conflicting':
        return this.leave(
          difference.found,
          'The destination has another definition, which the move did not give it.',
          difference.wanted,
        );
      case 'dropped':
        return this.drop(difference.found, difference.isMade);
      case 'added':
        return isScaffolding(difference.found)
          ? this.dropScaffolding(difference.found)
          : this.leave(difference.found, 'Only the destination has it.');
    }
  }

  waitsForCutover({ kind, name, definition, firesForReplicas }: SchemaItem): boolean {
    // The source may have rows that break a check which is NOT VALID, and a copy or an update writes those anew.
    if (kind === 'constraint' && definition?.startsWith('CHECK'))
      return !this.situation.schema.items.has(`validation of ${name}`);
    const actsOnRows = /^(trigger|rule|foreign key)$/.test(kind);
    return kind === 'event trigger' || firesForReplicas === true || (actsOnRows && !this.situation.hasReplicaMode);
  }

  /** The destination's OIDs are not the source's, so its item goes by the source's item of its table's name. */
  private standingOf(item: SchemaItem): Standing | undefined {
    const { schema, tables } = this.situation;
    const known = schema.items.get(item.name) ?? schema.items.get(item.parent ?? '');
    return known?.tables.map((oid) => tables.get(oid)).find(Boolean);
  }

  private isDue(wanted: SourceItem): boolean {
    const { kind, isUnique, tables, definition, name } = wanted;
    const { hasRows, isLevel } = this.standingOf(wanted) ?? { hasRows: true, isLevel: true };
    // These involve several tables. A partitioned table's trigger is also its partitions'.
    if (/^(foreign key|validation|rows|trigger|rule)$/.test(kind) || (kind === 'constraint' && tables.length === 0))
      return this.areAllLive;
    if (kind !== 'index' && kind !== 'constraint') return isLevel || !/^(column|NOT NULL|order)/.test(kind);
    // Changes cannot be applied without the key, and an index that is not unique refuses none.
    const isKey =
      definition?.startsWith('PRIMARY KEY') === true ||
      this.situation.schema.items.has(`use as replica identity of ${name}`);
    return isLevel || (hasRows && (isKey || (kind === 'index' && !isUnique)));
  }

  /** The rows that the stream has routed into a partition since the source let go of it would be lost with it. */
  private dropping(found: SchemaItem): Script[] {
    const partition = partitionEndedBy(found);
    const before = partition ? releaseSql(this.situation.pipelineId, partition) : '';
    return dropping(found).map((script) => ({ ...script, sql: before + script.sql }));
  }

  /** By then the stream has taken the partition's own rows away, so that a new copy is seldom needed. */
  private mayRelease(found: SchemaItem): boolean {
    const parent = this.situation.schema.items.get(`table ${partitionEndedBy(found)?.parent ?? ''}`);
    const standing = parent && this.standingOf(parent);
    return !standing || standing.isLevel || standing.isFailing;
  }

  private create(wanted: SourceItem, wasThere: boolean): Task {
    const { schema, pipelineId } = this.situation;
    const script = creation(schema, wanted);
    const task = { item: wanted, summary: 'The destination lacks it.' };
    if (!script) return this.withoutRemedy(wanted, task.summary);
    const { partition, kind } = wanted;
    const scripts = partition && kind === 'partition bounds' ? this.attach(wanted, partition, script) : [script];
    if (partition && kind === 'table' && wasThere) script.sql += disownSql(pipelineId, partition.parent, 'true');
    // The stream adds a published column with its values. One that is missing all the same was dropped at the destination.
    if (kind === 'column' && !isGenerated(wanted)) script.sql += `; ${disownSql(pipelineId, tableOf(wanted), 'true')}`;
    const isLong = /^(index|constraint|foreign key|validation|rows)$/.test(kind);
    const when = this.waitsForCutover(wanted)
      ? 'at_cutover'
      : !this.isDue(wanted)
        ? 'waiting'
        : isLong
          ? 'build'
          : 'now';
    // A user mapping holds a password.
    return {
      ...task,
      when,
      scripts,
      cure: kind === 'user mapping for' ? undefined : (wanted.dumped?.sql ?? `${wanted.createSql ?? ''};`),
    };
  }

  /**
   * The dump gives a new partition the columns that its parent has on the source. The stream may be yet to add one of those,
   * and cannot get there while it has rows for that partition. So failing that, it is made again like its parent.
   */
  private attach(wanted: SourceItem, partition: Partition, script: Script): Script[] {
    const { schema, pipelineId, tables } = this.situation;
    const table = schema.items.get(wanted.parent ?? '') as SourceItem;
    // Rows that are moved into it must set off no trigger or cascade.
    const sql = (this.situation.hasReplicaMode ? IN_REPLICA_MODE : '') + attachSql(pipelineId, partition, script.sql);
    const isFedByRoot = wanted.tables.some((oid) => tables.has(oid) && oid !== oidOf(table));
    if (!isFedByRoot || isPartitioned(table)) return [{ ...script, sql }];
    return [
      { ...script, sql },
      { sql: remakeSql(pipelineId, partition) + sql, ledger: new Map([[unreadKey(table.name), matchOnMaking(table)]]) },
    ];
  }

  /** The stream renames a table that it feeds, at its place among the rows. Any other takes its claim along. */
  private rename(wanted: SourceItem, found: SchemaItem): Task {
    const task = { item: wanted, summary: `The destination still calls it ${found.name}.` };
    const [from, to] = [found.naming, wanted.naming];
    if (wanted.kind === 'table' && this.situation.tables.get(oidOf(wanted))?.hasRows)
      return { ...task, when: 'waiting', scripts: [] };
    if (!from || !to)
      return {
        ...task,
        when: 'now',
        scripts: wanted.kind === 'schema' ? [creation(this.situation.schema, wanted) as Script] : dropping(found),
      };
    const sql = from.own === to.own ? `${from.moveSql} ${to.schema ?? ''}` : `${from.renameSql} ${to.own}`;
    return {
      ...task,
      when: 'now',
      scripts: [{ sql: wanted.kind === 'table' ? `${sql}; ${moveClaimSql(found)}` : sql }],
      cure: `${sql};`,
    };
  }

  private alterSql(wanted: SourceItem, found: SchemaItem): string | undefined {
    if (wanted.kind !== 'labels') return wanted.alterSql;
    const [present, labels] = [found, wanted].map(({ definition }) => JSON.parse(definition ?? '[]') as string[]);
    return alterLabelsSql(wanted.createSql ?? '', present ?? [], labels ?? []);
  }

  /** What cannot be altered is dropped, and is then missing. */
  private change({ wanted, found, isMade, isRemade }: Extract<Difference, { kind: 'changed' }>): Task {
    const summary = 'It has changed on the source.';
    if (isMade && isGenerated(found) && !isGenerated(wanted))
      return { item: wanted, summary, when: 'now', scripts: [{ sql: dropExpressionSql(found) }] };
    const sql = this.alterSql(wanted, found);
    const ledger: LedgerChanges = new Map([[unreadKey(wanted.name), matchOnMaking(wanted, isMade)]]);
    const mayDrop = wanted.isFacet ? sql === undefined && (isMade || !holdsData(found)) : !holdsData(found);
    const scripts: Script[] = [
      ...(sql === undefined ? [] : [{ sql, ledger }]),
      ...(mayDrop ? this.dropping(found) : []),
    ];
    if (sql !== undefined && wanted.kind === 'column')
      scripts.push({ sql: dropViewsSql(found) + sql, ledger, clearsWay: true });
    if (sql === undefined && wanted.kind === 'labels' && isMade) scripts.push(this.setAside(found, found.createSql));
    if (wanted.kind === 'type' && found.definition?.startsWith('{') && isMade)
      scripts.push(this.setAside(found, found.name.slice('type '.length)));
    if (scripts.length === 0) return this.withoutRemedy(wanted, summary);
    // An index or a key also prints otherwise while the stream is yet to rename one of its columns.
    const mayBeRenaming = !isRemade && !found.isInvalid && this.standingOf(wanted)?.isLevel === false;
    const isDue = wanted.isFacet ? this.isDue(wanted) && this.mayRelease(found) : !mayBeRenaming;
    return {
      item: wanted,
      summary,
      when: isDue ? 'now' : 'waiting',
      scripts,
      cure: sql && `${sql};`,
    };
  }

  /** For an enum that has lost a label, or a composite type that has changed. It is then missing, its columns are given the new one, and it is dropped. */
  private setAside({ id }: SchemaItem, type = ''): Script {
    const [typeId = ''] = id.split(' ');
    const unwanted = { sourceId: '', source: '', destination: '', isMade: true };
    return {
      sql: `alter type ${type} rename to ${SET_ASIDE}${typeId.replace('/', '_')}`,
      ledger: new Map([[typeId, unwanted]]),
    };
  }

  private drop(found: SchemaItem, isMade: boolean): Task {
    const summary = 'The source no longer has it.';
    const scripts = this.dropping(found);
    if (scripts.length === 0 || (holdsData(found) && !isMade)) return this.leave(found, summary);
    // The stream may still have rows for it.
    const isInUse = holdsData(found) && !(this.standingOf(found) ?? this.situation).isLevel;
    return {
      item: found,
      summary,
      when: isInUse || !this.mayRelease(found) ? 'waiting' : 'now',
      scripts,
      cure: `${found.dropSql ?? ''} cascade;`,
    };
  }

  /** A key goes while its table rests, just before the source's is built. */
  private dropScaffolding(found: SchemaItem): Task {
    const when = found.kind === 'constraint' && this.standingOf(found)?.isResting ? 'now' : 'at_cutover';
    return { item: found, summary: 'Tailrace uses it until then.', when, scripts: dropping(found) };
  }

  /** For what is someone else's. While the stream is behind, it may also be the stream's own work. */
  private leave(found: SchemaItem, summary: string, wanted?: SourceItem): Task {
    const sql = (wanted && this.alterSql(wanted, found)) ?? found.dropSql;
    if (sql === undefined && !isHarmless(found)) return this.withoutRemedy(wanted ?? found, summary);
    const isSettled = (this.standingOf(found) ?? this.situation).isLevel;
    const when = isHarmless(found) && (found.isFacet || !wanted) ? 'extra' : isSettled ? 'blocked' : 'waiting';
    return { item: found, summary, when, scripts: [], cure: sql && `${sql};` };
  }

  /** An object that is dropped at the destination is made again from the dump, and a table is then copied again. */
  private withoutRemedy(item: SchemaItem, summary: string): Task {
    const whole = item.isFacet || !item.dropSql ? this.situation.schema.items.get(item.parent ?? '') : item;
    const isSettled = (this.standingOf(item) ?? this.situation).isLevel;
    const advice = whole?.dropSql
      ? ` Alter the destination to match, or drop ${whole.name} there to have it made again.`
      : '';
    return {
      item,
      summary: summary + advice,
      when: isSettled ? 'blocked' : 'waiting',
      scripts: [],
      cure: whole?.dropSql && `${whole.dropSql} cascade;`,
    };
  }
}

/** Drops come first, as they may free a name. */
export function planTasks(differences: Difference[], present: Map<string, SchemaItem>, situation: Situation): Task[] {
  const planner = new Planner(situation);
  const [drops, others] = [
    differences.filter(({ kind }) => kind === 'dropped'),
    differences.filter(({ kind }) => kind !== 'dropped'),
  ];
  const listed = new Set(differences.flatMap((one) => ('found' in one ? one.found : [])));
  // A cutover that failed has left these behind.
  const premature = [...present.values()]
    .filter((found) => !listed.has(found) && situation.schema.items.has(found.name) && planner.waitsForCutover(found))
    .map((found): Task => ({
      item: found,
      summary: 'It waits for the cutover.',
      when: 'now',
      scripts: dropping(found),
    }));
  return [...premature, ...[...drops.reverse(), ...others].map((difference) => planner.plan(difference))];
}
