import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { ClickHouseLogLevel, createClient, type ClickHouseClient, type ClickHouseSettings } from '@clickhouse/client';
import type { ClickhouseSettings } from '@/lib/model/destination';
import { explainFailure } from './errors';
import { quoteName } from './sql';

const BRIEF_SILENCE_MS = 120_000;
/** For statements whose time grows with a table, and that say nothing until they end. */
const LONG_SILENCE_MS = 3_600_000;

/** What Tailrace relies on, whatever the user's profile says. */
const PINNED_SETTINGS: ClickHouseSettings = {
  // Once an answer has begun, an error can no longer change its status.
  wait_end_of_query: 1,
  async_insert: 0,
  insert_deduplicate: 0,
  use_query_cache: 0,
  select_sequential_consistency: '1',
  input_format_skip_unknown_fields: 0,
  input_format_with_names_use_header: 1,
  input_format_with_types_use_header: 1,
  data_type_default_nullable: 0,
  output_format_json_quote_64bit_integers: 1,
  // Keys to look up are sent in the query's text.
  max_query_size: '33554432',
  // Replacing a table drops its old rows, which by default is refused above 50 GB.
  max_table_size_to_drop: '0',
};

interface Clients {
  brief: ClickHouseClient;
  long: ClickHouseClient;
}

export type Duration = keyof Clients;

/** Requests to one database of a ClickHouse server. Each throws the errors of the destination contract. */
export class Connection {
  private constructor(
    readonly database: string,
    private readonly clients: Clients,
    private readonly signal: AbortSignal,
  ) {}

  /** Lasts until `signal` aborts. */
  static open({ url, user, password, database }: ClickhouseSettings, signal: AbortSignal): Connection {
    // The client would take credentials and settings from the rest of a URL, and a database from its path.
    const { origin, pathname } = new URL(url);
    const client = (silenceMs: number): ClickHouseClient =>
      createClient({
        url: origin,
        pathname,
        username: user,
        password,
        application: 'tailrace',
        request_timeout: silenceMs,
        max_open_connections: 64,
        clickhouse_settings: PINNED_SETTINGS,
        log: { level: ClickHouseLogLevel.OFF },
      });
    const clients = { brief: client(BRIEF_SILENCE_MS), long: client(LONG_SILENCE_MS) };
    signal.addEventListener('abort', () => void Promise.all([clients.brief.close(), clients.long.close()]));
    return new Connection(database, clients, signal);
  }

  /** The same, but with requests that `signal` cuts as well. */
  until(signal: AbortSignal): Connection {
    return new Connection(this.database, this.clients, AbortSignal.any([this.signal, signal]));
  }

  table(name: string): string {
    return `${quoteName(this.database)}.${quoteName(name)}`;
  }

  run(query: string, duration: Duration = 'brief'): Promise<void> {
    return this.request(async (abort_signal) => {
      await this.clients[duration].command({ query, abort_signal });
    });
  }

  rows<Row>(query: string, duration: Duration = 'brief'): Promise<Row[]> {
    return this.request(async (abort_signal) => {
      const result = await this.clients[duration].query({ query, format: 'JSONEachRow', abort_signal });
      return result.json<Row>();
    });
  }

  /** For answers too large to hold. Each row is the array of its values. */
  async *stream<Row>(query: string): AsyncGenerator<Row> {
    const result = await this.request((abort_signal) =>
      this.clients.long.query({ query, format: 'JSONCompactEachRow', abort_signal }),
    );
    try {
      for await (const rows of result.stream<Row>()) for (const row of rows) yield row.json();
    } catch (error) {
      throw explainFailure(error);
    } finally {
      result.close();
    }
  }

  insert(table: string, format: 'Native' | 'RowBinaryWithNamesAndTypes', data: Buffer[]): Promise<void> {
    return this.request(async (abort_signal) => {
      const query = `insert into ${this.table(table)} format ${format}`;
      const values = Readable.from(data, { objectMode: false });
      const { stream } = await this.clients.brief.exec({ query, values, abort_signal });
      await finished(stream.resume());
    });
  }

  private async request<Result>(send: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    try {
      this.signal.throwIfAborted();
      return await send(this.signal);
    } catch (error) {
      throw explainFailure(this.signal.aborted ? this.signal.reason : error);
    }
  }
}
