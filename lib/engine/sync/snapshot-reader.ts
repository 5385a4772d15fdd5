import type pg from 'pg';
import type { DiagnosedError } from '@/lib/model/failure';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { readPublication } from '@/lib/postgres/catalog/read-publication';
import { explainDenial } from '@/lib/postgres/catalog/rights-checks';
import { closeConnection, cutConnection } from '@/lib/postgres/connection/connection';
import { diagnose, errorCode } from '@/lib/postgres/connection/diagnose';
import type { WatchedConnection } from '@/lib/postgres/connection/silence-watch';
import { quoteLiteral, quoteNames, quoteTable } from '@/lib/postgres/identifiers';
import { publishedValue, travelsAsAmount } from '@/lib/postgres/money';
import { onlyRow } from '@/lib/postgres/only-row';
import { CopyDataTap } from '@/lib/postgres/replication/copy-data-tap';
import { copyOut, type CopyOutOptions } from '@/lib/postgres/replication/copy-out';
import { SQLSTATE } from '@/lib/postgres/sqlstate';
import { TryAgain } from '../contract/errors';
import type { Session } from '../session-context';

const BLOCKING_CHECK_MS = 1000;

// With the interval between checks, nobody waits for more than five seconds.
const BLOCKING_SQL = `
  select from pg_locks where not granted and waitstart < clock_timestamp() - interval '3.5s' and $1 = any (pg_blocking_pids(pid))`;

const changedMeanwhile = (): TryAgain =>
  new TryAgain('The table was changed as its copy began, so the copy starts again.');

function selectPublished(shape: TableShape, condition?: string): string {
  const conditions = [shape.rowFilter, condition].flatMap((one) => (one ? [`(${one})`] : []));
  // A parent's children are published as tables of their own, while a root is read through.
  return `select ${shape.columns.map(publishedValue).join(', ')} from ${shape.leaves ? '' : 'only'} ${quoteTable(shape)}
          ${conditions.length > 0 ? `where ${conditions.join(' and ')}` : ''}`;
}

/** One connection that reads tables as a slot's exported snapshot shows them. */
export class SnapshotReader {
  gaveWay = false;
  private readonly tap: CopyDataTap;
  private watch: NodeJS.Timeout | undefined;

  private constructor(
    private readonly session: Session,
    private readonly connection: WatchedConnection,
    private readonly snapshot: string,
  ) {
    this.tap = new CopyDataTap(connection.client);
  }

  /**
   * A reader that joins another on a table must not wait for the lock: it would queue behind DDL that is itself
   * waiting for the first.
   */
  static async open(
    session: Session,
    snapshot: string,
    signal: AbortSignal,
    { joins = false } = {},
  ): Promise<SnapshotReader> {
    const settings = {
      lock_timeout: joins ? '50ms' : '10s',
      max_parallel_workers_per_gather: '0',
      synchronize_seqscans: 'off',
    };
    return new SnapshotReader(session, await session.source.connect(settings, signal), snapshot);
  }

  get client(): pg.Client {
    return this.connection.client;
  }

  async readShapes(oids: number[]): Promise<Map<number, TableShape>> {
    await this.client.query(this.begin());
    const published = await readPublication(this.client, this.session.assignment.publication, oids);
    await this.client.query('commit');
    return new Map(published?.tables.map((shape) => [shape.oid, shape]));
  }

  /**
   * Locks the table until `release`. Returns the pages of its largest file, or zero where the role may not read by page.
   *
   * While the lock is held, DDL queues behind it and the application's writes behind that, so it gives way soon.
   */
  async lock(shape: TableShape): Promise<number> {
    const files = [shape, ...(shape.leaves ?? [])];
    // Unlike LOCK TABLE, this works for a role that may read only some of the columns.
    await this.client.query(`${this.begin()}; ${selectPublished(shape)} limit 0`).catch(async (error: unknown) => {
      if (errorCode(error) === SQLSTATE.undefinedTable) throw changedMeanwhile();
      if (errorCode(error) !== SQLSTATE.insufficientPrivilege) throw error;
      await this.client.query('rollback');
      throw (await explainDenial(this.client, this.session.assignment.publication, shape)) ?? error;
    });
    this.watch = setInterval(() => void this.giveWayIfBlocking(), BLOCKING_CHECK_MS);
    const { intact, pages } = onlyRow(
      await this.client.query<{ intact: boolean | null; pages: number }>({
        name: 'check_files',
        // A table that was rewritten after the snapshot reads as empty under it.
        text: `select to_regclass($1) = $2::oid and bool_and(coalesce(pg_relation_filenode(oid), 0) = file) as intact,
                 case when has_table_privilege($2::oid, 'select')
                   then max(pg_relation_size(oid)) / current_setting('block_size')::int else 0 end::float8 as pages
               from unnest($3::oid[], $4::oid[]) files (oid, file)`,
        values: [quoteTable(shape), shape.oid, files.map(({ oid }) => oid), files.map(({ fileNode }) => fileNode)],
      }),
    );
    if (!intact) throw changedMeanwhile();
    return pages;
  }

  /** The locked table's published rows, as COPY sends them. */
  async *rows(shape: TableShape, condition?: string, options: CopyOutOptions = {}): AsyncGenerator<Buffer> {
    const isPlain = !condition && !shape.rowFilter && !shape.leaves && shape.columns.length > 0;
    const what =
      isPlain && !shape.columns.some((column) => column.generated || travelsAsAmount(column))
        ? `${quoteTable(shape)} (${quoteNames(shape.columns.map(({ name }) => name))})`
        : `(${selectPublished(shape, condition)})`;
    try {
      yield* copyOut(this.client, this.tap, what, options);
    } catch (error) {
      throw this.explain(error);
    }
    // The lock goes as soon as the rows are out: the destination may take long over its index.
    await this.release().catch((error: unknown) => {
      throw this.explain(error);
    });
  }

  async release(): Promise<void> {
    clearInterval(this.watch);
    if (this.watch) await this.client.query('commit');
    this.watch = undefined;
  }

  explain(error: unknown): DiagnosedError {
    if (!this.gaveWay) return diagnose(error, 'source');
    return new TryAgain('The copy gave way to a statement that was waiting for the table, and starts again.');
  }

  close(): void {
    clearInterval(this.watch);
    closeConnection(this.client);
  }

  private begin(): string {
    return `begin isolation level repeatable read read only; set transaction snapshot ${quoteLiteral(this.snapshot)}`;
  }

  private async giveWayIfBlocking(): Promise<void> {
    const { backendPid, client } = this.connection;
    await this.session.source.control
      .use(async (control) => {
        if ((await control.query(BLOCKING_SQL, [backendPid])).rowCount === 0) return;
        this.gaveWay = true;
        // A backend that is scanning with nothing to send would not notice a closed socket.
        await control.query('select pg_terminate_backend($1)', [backendPid]);
        cutConnection(client);
      })
      // Trouble with the source reaches the copy itself.
      .catch(() => undefined);
  }
}
