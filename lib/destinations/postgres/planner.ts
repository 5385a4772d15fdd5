import type pg from 'pg';
import { allInTransaction } from './errors';

const WAYS_TO_READ_WHOLE_TABLES = ['enable_seqscan', 'enable_hashjoin', 'enable_mergejoin'];

/** A plan made while a table was tiny is kept as it grows, so it has to go by the key from the start. */
export const PLANNING_BY_KEY = {
  plan_cache_mode: 'force_generic_plan',
  ...Object.fromEntries(WAYS_TO_READ_WHOLE_TABLES.map((name) => [name, 'off'])),
};

/** Lasts until the transaction ends. */
export const wholeTablePlansSql = (state: 'on' | 'off'): string =>
  WAYS_TO_READ_WHOLE_TABLES.map((name) => `set local ${name} = ${state}`).join('; ');

/** For a statement that reads much of a table, which the session's settings would have it do row by row. `send` sends it at once. */
export async function readingWholeTables<Result>(client: pg.Client, send: () => Promise<Result>): Promise<Result> {
  const [, result] = await allInTransaction([
    client.query(wholeTablePlansSql('on')),
    send(),
    client.query(wholeTablePlansSql('off')),
  ] as const);
  return result;
}
