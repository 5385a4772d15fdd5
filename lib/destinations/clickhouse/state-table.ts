// A pipeline's state is a set of entries in one table, and each change to it is one insert, which ClickHouse applies
// whole or not at all.
//
// ClickHouse has no locks to fence with, so each opening of the destination has a partition of its own:
//
//   1. It writes `opened` there.
//   2. It reads the latest partition that has `ready`, and writes those entries and `ready` into its own.
//   3. After that write, and after every later one, it checks that no later opening has written `opened`.
//
// A write that passes its check came before the next opening's step 1, so step 2 finds it. One that fails is acted on
// by nobody unless step 2 happened to find it too, which makes it an ordinary commit with an unknown outcome.
import type { Assignment } from '@/lib/engine/contract/assignment';
import { DestinationDown } from '@/lib/engine/contract/errors';
import { DiagnosedError } from '@/lib/model/failure';
import { takenOver, tooNew } from '../kit/errors';
import { toBinary } from './binary-buffer';
import type { Connection } from './connection';
import { STATE_TABLE } from './names';
import { quoteText } from './sql';
import { DURABLE_INSERTS } from './table-sql';

/** Of the entries, and of the tables that they describe. A release reads every format up to its own. */
const FORMAT = 2;

export const STATE_DEFINITION = `
  (pipeline_id String, epoch UInt64, attempt UInt64, key String, value String, data String, version UInt64)
  engine = ReplacingMergeTree(version) partition by (pipeline_id, epoch, attempt) order by key settings ${DURABLE_INSERTS}`;

export interface Entry {
  key: string;
  /** Anything that JSON can hold. Undefined removes the entry. */
  value: unknown;
  data?: Buffer;
}

type Versioned = Entry & { version: number };

export interface Opening {
  pipelineId: string;
  epoch: number;
  attempt: number;
}

function partitionOf({ pipelineId, epoch, attempt }: Opening): string {
  return `(${quoteText(pipelineId)}, ${epoch.toString()}, ${attempt.toString()})`;
}

/** The latest first. */
export async function readOpenings(
  connection: Connection,
  pipelineId: string,
): Promise<(Opening & { format: number; isReady: boolean })[]> {
  const rows = await connection.rows<Record<'epoch' | 'attempt' | 'format' | 'ready', string>>(
    `select epoch, attempt, maxIf(value, key = 'opened') as format, countIf(key = 'ready') as ready
     from ${connection.table(STATE_TABLE)} where pipeline_id = ${quoteText(pipelineId)} and key in ('opened', 'ready')
     group by epoch, attempt order by epoch desc, attempt desc`,
  );
  return rows.map(({ epoch, attempt, format, ready }) => ({
    pipelineId,
    epoch: Number(epoch),
    attempt: Number(attempt),
    format: Number(format),
    isReady: Number(ready) > 0,
  }));
}

export async function dropOpenings(connection: Connection, openings: Opening[]): Promise<void> {
  if (openings.length === 0) return;
  const actions = openings.map((opening) => `drop partition ${partitionOf(opening)}`);
  await connection.run(`alter table ${connection.table(STATE_TABLE)} ${actions.join(', ')}`);
}

/** The pipelines that have not been deleted. */
export async function readLivePipelines(connection: Connection): Promise<Set<string>> {
  const rows = await connection.rows<{ pipeline_id: string }>(
    `select distinct pipeline_id from ${connection.table(STATE_TABLE)} where key = 'opened'`,
  );
  return new Set(rows.map((row) => row.pipeline_id));
}

async function readEntries(connection: Connection, opening: Opening): Promise<Entry[]> {
  const entries: Entry[] = [];
  const rows = connection.stream<[string, string, string]>(
    `select key, argMax(value, version) as latest, hex(argMax(data, version)) from ${connection.table(STATE_TABLE)}
     where (pipeline_id, epoch, attempt) = ${partitionOf(opening)} and key not in ('opened', 'ready')
     group by key having latest != ''`,
  );
  for await (const [key, value, data] of rows)
    entries.push({ key, value: JSON.parse(value), data: Buffer.from(data, 'hex') });
  return entries;
}

/** As one block of the Native format, which unlike a format of rows cannot be cut short and still be read. */
function encodeEntries({ pipelineId, epoch, attempt }: Opening, entries: Versioned[]): Buffer {
  const columns: [name: string, type: string, cell: (entry: Versioned) => string | Buffer | number][] = [
    ['pipeline_id', 'String', () => pipelineId],
    ['epoch', 'UInt64', () => epoch],
    ['attempt', 'UInt64', () => attempt],
    ['key', 'String', ({ key }) => key],
    ['value', 'String', ({ value }) => (value === undefined ? '' : JSON.stringify(value))],
    ['data', 'String', ({ data }) => data ?? ''],
    ['version', 'UInt64', ({ version }) => version],
  ];
  return toBinary((out) => {
    out.count(columns.length);
    out.count(entries.length);
    for (const [name, type, cell] of columns) {
      out.string(name);
      out.string(type);
      for (const value of entries.map(cell)) {
        if (typeof value === 'number') out.bigInteger(BigInt(value), 8);
        else out.string(value);
      }
    }
  });
}

export class StateTable {
  private version = 0;
  private readonly keys = new Set<string>();
  private readonly deferred = new Set<Versioned>();

  private constructor(
    private readonly connection: Connection,
    readonly opening: Opening,
  ) {}

  /** Once this returns, nothing that an earlier opening writes will count. */
  static async takeOver(
    connection: Connection,
    { pipelineId, epoch }: Assignment,
  ): Promise<{ state: StateTable; entries: Entry[] }> {
    const earlier = await readOpenings(connection, pipelineId);
    if (earlier.some(({ format }) => format > FORMAT)) {
      throw tooNew();
    }
    if (earlier.some((opening) => opening.epoch > epoch)) throw takenOver();
    const attempt = Math.max(0, ...earlier.map((opening) => opening.attempt)) + 1;
    const state = new StateTable(connection, { pipelineId, epoch, attempt });

    await state.insert([{ key: 'opened', value: FORMAT }]);
    const [, ...replaced] = await state.assertLatest();
    const ready = replaced.find(({ isReady }) => isReady);
    const entries = ready ? await readEntries(connection, ready) : [];
    await state.write([...entries, { key: 'ready', value: true }]);
    await dropOpenings(connection, replaced);
    return { state, entries };
  }

  /** Durable when it returns. After a failure it may or may not have happened, so every failure is the destination's. */
  async write(entries: Entry[]): Promise<void> {
    try {
      await this.insert(entries);
      await this.assertLatest();
    } catch (error) {
      throw error instanceof DiagnosedError ? new DestinationDown(error.details) : error;
    }
  }

  /** Costs no insert of its own, and is stored no later than anything written after it. */
  writeWithNext(entry: Entry): void {
    this.deferred.add({ ...entry, version: ++this.version });
  }

  /** Removes the rows that were stored with entries, of which old versions would otherwise stay until a merge. */
  async eraseData(): Promise<void> {
    await this.connection.run(
      `alter table ${this.connection.table(STATE_TABLE)} delete in partition ${partitionOf(this.opening)} where data != ''`,
      'long',
    );
  }

  /** Includes those of entries that have been removed since this opening. */
  keysUnder(prefix: string): string[] {
    return [...this.keys].filter((key) => key.startsWith(prefix));
  }

  private async insert(entries: Entry[]): Promise<void> {
    if (entries.length === 0) return;
    for (const { key } of entries) this.keys.add(key);
    const riders = [...this.deferred];
    const block = encodeEntries(this.opening, [
      ...riders,
      ...entries.map((entry) => ({ ...entry, version: ++this.version })),
    ]);
    await this.connection.insert(STATE_TABLE, 'Native', [block]);
    for (const entry of riders) this.deferred.delete(entry);
  }

  private async assertLatest(): ReturnType<typeof readOpenings> {
    const openings = await readOpenings(this.connection, this.opening.pipelineId);
    if (!openings[0] || partitionOf(openings[0]) !== partitionOf(this.opening)) throw takenOver();
    return openings;
  }
}
