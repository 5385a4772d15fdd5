import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { DuckDBConnection } from '@duckdb/node-api';
import pLimit from 'p-limit';
import { DiagnosedError } from '@/lib/model/failure';
import { CATALOG, quoteText } from './sql';

const OPTIONS = {
  autoinstall_known_extensions: 'false',
  autoload_known_extensions: 'false',
  // Past this, DuckDB spills to the scratch folder. Many pipelines may share the machine.
  memory_limit: '1GB',
  threads: '2',
  // One scratch file is written over and over.
  enable_external_file_cache: 'false',
};
const RETRY_LOCK_MS = 100;

/** DuckDB's lock belongs to the whole process, and closing any one handle on the file would drop it. */
const oneAtATime = pLimit(1);

/** Another process has the file open. */
export class FileHeld extends DiagnosedError {
  constructor(message: string) {
    const pid = /\(PID (\d+)\)/.exec(message)?.[1];
    super({
      code: 'destination_file_held',
      summary: `Another program${pid ? ` (process ${pid})` : ''} has the DuckDB file open.`,
      hint: 'Close it there. Only one program at a time can have the file while it is written.',
    });
  }
}

/** A trouble with the file or the machine, for which no table is to blame. */
export function explainFileError(error: unknown): DiagnosedError {
  if (error instanceof DiagnosedError) return error;
  const detail = (error as Error).message;
  const [code, summary, hint] = /No space left|ENOSPC/.test(detail)
    ? ['destination_disk_full', "The disk of Tailrace's data folder is full.", 'Free some space there.']
    : [
        'destination_file_failed',
        'The DuckDB file cannot be opened or written.',
        'Check the disk and the rights on the file. If it is damaged, remove it: every table is then copied again.',
      ];
  return new DiagnosedError({ code, summary, detail, hint }, { cause: error });
}

/** One connection to a DuckDB in memory, which has the file attached only for as long as it must. */
export class Database {
  private constructor(private readonly connection: DuckDBConnection) {}

  /** Without a scratch folder, nothing spills. */
  static async use<Result>(scratch: string | null, work: (database: Database) => Promise<Result>): Promise<Result> {
    // Loaded late: it is a large native library, which pipelines to other destinations never need.
    const { DuckDBInstance } = await import('@duckdb/node-api');
    const instance = await DuckDBInstance.create(':memory:', { ...OPTIONS, temp_directory: scratch ?? '' });
    const connection = await instance.connect();
    try {
      await connection.run(`set timezone = 'UTC'; set calendar = 'gregorian'`);
      return await work(new Database(connection));
    } finally {
      connection.closeSync();
      instance.closeSync();
    }
  }

  async run(sql: string): Promise<void> {
    await this.connection.run(sql);
  }

  /** Big integers come as strings. */
  async all<Row>(sql: string): Promise<Row[]> {
    return (await this.connection.runAndReadAll(sql)).getRowObjectsJson() as Row[];
  }

  /** The number that a query selects, or of the rows that a statement wrote. */
  async count(sql: string): Promise<number> {
    return Number((await this.connection.runAndReadAll(sql)).getRowsJson()[0]?.[0]);
  }

  /** Throws FileHeld if another process still has the file after `waitMs`. Only for writing is a missing file made. */
  withFile<Result>(path: string, mode: 'read' | 'write', waitMs: number, work: () => Promise<Result>): Promise<Result> {
    return oneAtATime(async () => {
      await this.attach(path, mode, Date.now() + waitMs);
      try {
        return await work();
      } finally {
        await this.run(`detach ${CATALOG}`);
      }
    });
  }

  async transaction<Result>(work: () => Promise<Result>): Promise<Result> {
    await this.run('begin');
    const result = await work().catch(async (error: unknown) => {
      await this.run('rollback');
      throw error;
    });
    await this.run('commit');
    return result;
  }

  private async attach(path: string, mode: 'read' | 'write', untilMs: number): Promise<void> {
    for (;;) {
      // DuckDB's default is its newest format, which the clients that people have installed may not read yet.
      const options = mode === 'read' ? ', read_only' : existsSync(path) ? '' : `, storage_version 'v1.2.0'`;
      try {
        await this.run(`attach ${quoteText(path)} as ${CATALOG} (type duckdb${options})`);
        return;
      } catch (error) {
        const { message } = error as Error;
        if (!message.includes('Could not set lock on file')) throw explainFileError(error);
        if (Date.now() >= untilMs) throw new FileHeld(message);
      }
      await sleep(RETRY_LOCK_MS);
    }
  }
}
