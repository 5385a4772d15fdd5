import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { TestDatabase } from '@/lib/testing/test-database';

export const pgbench = ({ url }: TestDatabase, ...args: string[]) => promisify(execFile)('pgbench', [...args, url]);

const READINGS = `create table readings (id int8 primary key, device int, label text, detail jsonb, value numeric(10, 3), taken_at timestamptz)`;
const fill = (rows: number) => `insert into readings
  select n, n % 977, 'sensor ' || n % 13, jsonb_build_object('seq', n, 'sum', md5(n::text)), n / 1000.0, clock_timestamp()
  from generate_series(1, ${rows}) n`;

export interface Workload {
  title: string;
  /** How many rows or changes it comes to. */
  rows: number;
  prepare(source: TestDatabase): Promise<unknown>;
  /** Written while replication is stopped. Without one, the initial sync is what is timed. */
  backlog?(source: TestDatabase): Promise<unknown>;
}

export const WORKLOADS: Record<string, Workload> = {
  'small-transactions': {
    title: 'Backlog of 100,000 pgbench transactions',
    rows: 400_000,
    prepare: (source) => pgbench(source, '--initialize', '--scale=10'),
    async backlog(source) {
      await source.query(`alter database ${source.name} set synchronous_commit = off`);
      await pgbench(source, '--no-vacuum', '--protocol=prepared', '--client=2', '--transactions=50000');
    },
  },
  'bulk-update': {
    title: 'One update of 500,000 rows',
    rows: 500_000,
    prepare: (source) => source.run(READINGS, fill(500_000)),
    backlog: (source) => source.query('update readings set device = device + 1'),
  },
  'bulk-insert': {
    title: 'One insert of 1,000,000 rows',
    rows: 1_000_000,
    prepare: (source) => source.query(READINGS),
    backlog: (source) => source.query(fill(1_000_000)),
  },
  'large-table': {
    title: 'Initial sync of 3,000,000 rows',
    rows: 3_000_000,
    prepare: (source) => source.run(READINGS, fill(3_000_000)),
  },
  'many-tables': {
    title: 'Initial sync of 500 small tables',
    rows: 50_000,
    prepare: (source) =>
      source.run(
        ...Array.from(
          { length: 500 },
          (_, n) =>
            `create table small_${n} (id int primary key, note text); insert into small_${n} select n, md5(n::text) from generate_series(1, 100) n`,
        ),
      ),
  },
};

export const HUGE_TRANSACTION: Workload = {
  title: 'One transaction of 1 GB',
  rows: 1_000_000,
  prepare: (source) => source.query('create table blobs (id int primary key, body text)'),
  backlog: (source) =>
    source.query('insert into blobs select n, repeat(md5(n::text), 32) from generate_series(1, 1000000) n'),
};
