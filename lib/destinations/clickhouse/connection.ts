import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { ClickHouseLogLevel, createClient, parseError, type ClickHouseClient } from '@clickhouse/client';
import type { ClickhouseSettings } from './definition';
import { explainFailure } from './errors';
import { PINNED_SETTINGS } from './pinned-settings';
import { quoteName } from './sql';

const BRIEF_SILENCE_MS = 120_000;
/** For statements whose time grows with a table, of which an ALTER says nothing until it ends. */
const LONG_SILENCE_MS = 3_600_000;

/** Each progress header adds to these, and Node's own limit of 16 KB would be reached within a quarter of an hour. */
const MOST_HEADER_BYTES = 16 * 1024 * 1024;

interface Clients {
  brief: ClickHouseClient;
  long: ClickHouseClient;
}

export type Duration = keyof Clients;

/**
 * A progress header commits ClickHouse to the status 200. It then tells of a failure in a later header, which a proxy
 * may drop and which Node does after a thousand others. A statement that succeeds has an empty answer.
 */
async function expectSilence({ stream }: { stream: Readable }): Promise<void> {
  const answer = await text(stream);
  if (answer.trim() !== '') throw parseError(answer);
}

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
        max_response_headers_size: MOST_HEADER_BYTES,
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
      await expectSilence(await this.clients[duration].exec({ query, abort_signal }));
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
      await expectSilence(await this.clients.brief.exec({ query, values, abort_signal }));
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
