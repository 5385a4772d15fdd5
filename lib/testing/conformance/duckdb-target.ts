import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { DuckDBInstance, type DuckDBConnection } from '@duckdb/node-api';
import pLimit from 'p-limit';
import pg from 'pg';
import type { DuckdbSettings } from '@/lib/destinations/duckdb/definition';
import { duckdbPath } from '@/lib/destinations/duckdb/paths';
import type { TableName } from '@/lib/model/tables/table-name';
import { eventually } from '../eventually';
import { removeScratchDir, scratchDir } from '../scratch';
import type { Cell, Target } from './target';

const quote = pg.escapeIdentifier;
const quoteTable = ({ schema, name }: TableName) => `${quote(schema)}.${quote(name)}`;

function asText(value: string, type: string): string {
  if (type.endsWith('[]')) return `list_transform(${value}, lambda one: ${asText('one', type.slice(0, -2))})`;
  if (type === 'BLOB') return `'\\x' || hex(${value})`;
  if (type === 'INTERVAL') return `regexp_replace(${value}::varchar, '(^| )(\\d)', '\\1+\\2', 'g')`;
  return /^(DATE|TIMESTAMP)/.test(type)
    ? `regexp_replace(${value}::varchar, ' \\(BC\\)(.*)', '\\1 BC')`
    : `${value}::varchar`;
}

/** A DuckDB file as an analyst opens it. */
export class DuckdbTarget implements Target {
  readonly settings: DuckdbSettings;
  readonly path: string;
  private readonly inTurn = pLimit(1);

  constructor(dataDir = scratchDir()) {
    this.settings = { type: 'duckdb', database: 'shop', maxStagedBytes: 2 ** 30, dataDir };
    this.path = duckdbPath(this.settings);
  }

  /** Waits out a merge. */
  query(sql: string, mode = 'READ_WRITE'): Promise<unknown[][]> {
    return this.open(mode, async (connection) => (await connection.runAndReadAll(sql)).getRowsJson());
  }

  /** Alters the tables that a query names, with no merge in between, and returns how many they are. */
  alterEach(tablesSql: string, action: string): Promise<number> {
    return this.open('READ_WRITE', async (connection) => {
      const tables = (await connection.runAndReadAll(tablesSql)).getRows() as [string, string][];
      for (const [schema, name] of tables)
        await connection.run(`alter table ${quoteTable({ schema, name })} ${action}`);
      return tables.length;
    });
  }

  read(table: TableName) {
    return this.open('READ_ONLY', async (connection) => {
      const described = (await connection.runAndReadAll(`describe ${quoteTable(table)}`)).getRows() as string[][];
      const values = described.map(([name, type]) => `to_json(${asText(quote(name!), type!)})`);
      const read = await connection.runAndReadAll(
        `set timezone = 'UTC'; select ${values.join()} from ${quoteTable(table)}`,
      );
      // By way of JSON, as the client drops a U+FEFF that begins a string.
      const rows = read.getRows().map((row) => row.map((json) => JSON.parse(json as string) as Cell));
      return { columns: described.map(([name]) => name!), rows };
    });
  }

  /** Keeps the file open in another process, until the returned function is called. */
  hold(): Promise<() => Promise<void>> {
    const script = `require('@duckdb/node-api').DuckDBInstance.create(process.argv[1], { access_mode: 'READ_ONLY' })
      .then((held) => { globalThis.held = held; console.log('held'); process.stdin.resume(); }, () => process.exit(1))`;
    return eventually(async () => {
      const reader = spawn(process.execPath, ['-e', script, this.path], { stdio: ['pipe', 'pipe', 'inherit'] });
      const ended = once(reader, 'exit');
      await Promise.race([
        once(reader.stdout, 'data'),
        ended.then(() => Promise.reject(new Error('The file is locked'))),
      ]);
      return async () => {
        reader.stdin.end();
        await ended;
      };
    });
  }

  async createStrangersTable(table: TableName): Promise<void> {
    mkdirSync(dirname(this.path), { recursive: true });
    await this.query(`create schema if not exists ${quote(table.schema)}; create table ${quoteTable(table)} (id int)`);
  }

  async dropTable(table: TableName): Promise<void> {
    await this.query(`drop table ${quoteTable(table)}`);
  }

  async deleteRow(table: TableName, id: number): Promise<void> {
    await this.query(`delete from ${quoteTable(table)} where id = ${id}`);
  }

  async addOwnColumn(table: TableName): Promise<void> {
    await this.query(`alter table ${quoteTable(table)} add mine integer; update ${quoteTable(table)} set mine = 7`);
  }

  destroy(): Promise<void> {
    return removeScratchDir(this.settings.dataDir);
  }

  private open<Result>(mode: string, use: (connection: DuckDBConnection) => Promise<Result>): Promise<Result> {
    return this.inTurn(async () => {
      const instance = await eventually(() => DuckDBInstance.create(this.path, { access_mode: mode, threads: '1' }));
      const connection = await instance.connect();
      try {
        return await use(connection);
      } finally {
        connection.closeSync();
        instance.closeSync();
      }
    });
  }
}

export const DUCKDB = { showsWholeTransactions: true, create: () => Promise.resolve(new DuckdbTarget()) };
