import { setTimeout as sleep } from 'node:timers/promises';
import type { TestDatabase } from './test-database';
import { isThorough } from './thorough';

/** `ledger` has no key, so one lost or repeated change shows, and the sums agree only between transactions. */
export const BANK = `
  create table accounts (id int primary key, balance int not null, note text);
  insert into accounts select n, 0, md5(n::text) from generate_series(1, 2000) n;
  create table ledger (account int, amount int);`;

export const TRANSFER = `
  with move as (select 1 + (random() * 1999)::int as id, 1 + (random() * 99)::int as amount),
  paid as (update accounts set balance = balance + amount from move where accounts.id = move.id)
  insert into ledger select id, amount from move`;

export const BOOKS_BALANCE =
  'select (select sum(balance) from accounts) = (select coalesce(sum(amount), 0) from ledger)';

/**
 * The pause of a steady writer. Each write costs the source, every slot on it and the destination, for as long as a test
 * lasts. Beside the other tests each step of the engine's is several times as long, so fewer writes still fall into all.
 */
export const WRITE_PAUSE_MS = isThorough ? 5 : 25;

/** Repeats `sql` until the returned function is called, reconnecting whenever the server is away. */
export function keepWriting(database: TestDatabase, sql = TRANSFER, pauseMs = WRITE_PAUSE_MS): () => Promise<void> {
  let writing = true;
  const done = (async () => {
    while (writing) {
      let client;
      try {
        client = await database.connect();
        while (writing) await Promise.all([client.query(sql), pauseMs > 0 && sleep(pauseMs)]);
      } catch {
        await sleep(50);
      } finally {
        await client?.end();
      }
    }
  })();
  return async () => {
    writing = false;
    await done;
  };
}
