// A table that is published through its root gets its rows before its new partitions reach the destination.
import { quoteLiteral } from '@/lib/postgres/identifiers';
import type { SchemaItem } from '@/lib/postgres/schema/schema-items';
import { ledgerTable } from './ledger';

export type Partition = NonNullable<SchemaItem['partition']>;

/** With the table itself, which `pg_partition_ancestors` leaves out unless it is partitioned or a partition. */
const ancestors = (table: string): string =>
  `select relid from pg_partition_ancestors(${quoteLiteral(table)}) union select ${quoteLiteral(table)}::regclass`;

/**
 * Where `condition` holds, the stream's position says nothing of the rows under `parent` any more. A claim that names
 * no table makes the engine copy the table again, and unlike a message to the engine it survives a crash.
 */
export function disownSql(pipelineId: string, parent: string, condition: string): string {
  return `delete from ${ledgerTable(pipelineId)} where starts_with(key, 'loading ') and value #>> '{}' in (select relid::oid::text from (${ancestors(parent)}) a) and ${condition};
    update _tailrace.owned_tables set relation = 0 where pipeline_id = ${quoteLiteral(pipelineId)} and relation in (${ancestors(parent)}) and ${condition};`;
}

/** Comes before a partition is detached or dropped. Any row that it still has may belong elsewhere under its parent. */
export function releaseSql(pipelineId: string, { table, parent }: Partition): string {
  return `lock table ${parent}; ${disownSql(pipelineId, parent, `exists (select from ${table})`)}`;
}

/** Only a table that the move made is dropped, and otherwise the statement that would make it again fails. */
export function remakeSql(pipelineId: string, { table, parent }: Partition): string {
  const body = `begin
    if exists (select from ${ledgerTable(pipelineId)} where (value -> 'isMade')::bool and key = '1259/' || ${quoteLiteral(table)}::regclass::oid) then
      ${disownSql(pipelineId, parent, `exists (select from ${table})`)}
      drop table ${table};
    end if; end`;
  return `do ${quoteLiteral(body)}; create table ${table} (like ${parent} including all excluding indexes excluding identity excluding statistics excluding comments);`;
}

/**
 * Rows of the new partition that have arrived meanwhile are in the default partition, which makes ATTACH fail, so they
 * are moved. Any rows that the table has itself are from a time when it was replicated on its own, and are out of date.
 */
export function attachSql(pipelineId: string, { table, parent, condition }: Partition, attach: string): string {
  const isFed = `exists (select from _tailrace.owned_tables where relation in (${ancestors(parent)}))`;
  const body = `begin
    if ${isFed} then
      lock table ${parent};
      ${disownSql(pipelineId, parent, `exists (select from ${table})`)}
      delete from ${table};
      if exists (select from pg_partitioned_table where partrelid = ${quoteLiteral(parent)}::regclass and partdefid <> 0) then
        execute format('with moved as (delete from %s where %s returning *) insert into %s (%4$s) overriding system value select %4$s from moved',
          ${[parent, condition, table].map((text) => quoteLiteral(text)).join(', ')},
          (select string_agg(quote_ident(attname), ', ') from pg_attribute
           where attrelid = ${quoteLiteral(parent)}::regclass and attnum > 0 and not attisdropped and attgenerated = ''));
      end if;
    end if; end`;
  return `do ${quoteLiteral(body)}; ${attach}`;
}
