// A table that is published through its root gets its rows before its new partitions reach the destination.
import { quoteLiteral } from '@/lib/postgres/identifiers';
import type { SchemaItem } from '@/lib/postgres/schema/schema-items';
import { ledgerTable } from './ledger';

const ancestors = (parent: string): string => `select relid from pg_partition_ancestors(${quoteLiteral(parent)})`;

/**
 * Where `condition` holds, the stream's position says nothing of the rows under `parent` any more. A claim that names
 * no table makes the engine copy the table again, and unlike a message to the engine it survives a crash.
 */
export function disownSql(pipelineId: string, parent: string, condition: string): string {
  return `delete from ${ledgerTable(pipelineId)} where starts_with(key, 'loading ') and value #>> '{}' in (select relid::oid::text from (${ancestors(parent)}) a) and ${condition};
    update _tailrace.owned_tables set relation = 0 where pipeline_id = ${quoteLiteral(pipelineId)} and relation in (${ancestors(parent)}) and ${condition};`;
}

/**
 * Rows of the new partition that have arrived meanwhile are in the default partition, which makes ATTACH fail, so they
 * are moved. Any rows that the table has itself are from a time when it was replicated on its own, and are out of date.
 */
export function attachSql(
  pipelineId: string,
  { table, parent, condition, columns }: NonNullable<SchemaItem['partition']>,
  attach: string,
): string {
  const isFed = `exists (select from _tailrace.owned_tables where relation in (${ancestors(parent)}))`;
  const body = `begin
    if ${isFed} then
      lock table ${parent};
      ${disownSql(pipelineId, parent, `exists (select from ${table})`)}
      delete from ${table};
      if exists (select from pg_partitioned_table where partrelid = ${quoteLiteral(parent)}::regclass and partdefid <> 0) then
        with moved as (delete from ${parent} where ${condition} returning *)
        insert into ${table} (${columns}) overriding system value select ${columns} from moved;
      end if;
    end if; end`;
  return `do ${quoteLiteral(body)}; ${attach}`;
}
