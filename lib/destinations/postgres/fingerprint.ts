// A table's fingerprint covers its columns, triggers and rules, which users may change between two transactions.
import type pg from 'pg';
import { alteredMeanwhile } from './errors';
import { fenced } from './progress';
import { treeOf } from './stored-table';

const fingerprintOf = (oid: string): string => `md5(concat(
  array(select concat(oid, tgenabled) from pg_trigger where tgrelid = any (${treeOf(oid)}) order by oid),
  array(select concat(oid, ev_enabled) from pg_rewrite where ev_class = ${oid} order by oid),
  array(select concat_ws(' ', attname, atttypid, atttypmod, attidentity, attgenerated) from pg_attribute
        where attrelid = ${oid} and attnum > 0 order by attnum)))`;

export async function readFingerprint(client: pg.Client, oid: number): Promise<string> {
  const query = { name: 'read_fingerprint', text: `select ${fingerprintOf('$1::oid')} as fingerprint`, values: [oid] };
  return (await client.query<{ fingerprint: string }>(query)).rows[0]?.fingerprint ?? '';
}

/**
 * Fails the transaction, with TryAgain, if one of the tables is no longer as it was read. Call after writing them:
 * only then do the transaction's locks keep anyone from adding a trigger.
 */
export function assertUnchanged(client: pg.Client, tables: { oid: number; fingerprint: string }[]): Promise<void> {
  if (tables.length === 0) return Promise.resolve();
  const unchanged = `select where not exists (
    select from unnest($1::oid[], $2::text[]) known (relation, fingerprint) where ${fingerprintOf('relation')} <> fingerprint)`;
  const values = [tables.map(({ oid }) => oid), tables.map(({ fingerprint }) => fingerprint)];
  return fenced(client, { name: 'assert_unchanged', text: unchanged, values }, alteredMeanwhile);
}
