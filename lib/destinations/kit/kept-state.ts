// The state keeper for a destination that stores nothing. Its checkpoint cannot share a transaction with its rows, so it
// is saved after they have been delivered, and a crash between the two repeats them.
import type { Progress } from '@/lib/engine/contract/destination';
import { DestinationDown } from '@/lib/engine/contract/errors';
import type { StateKeeper, StoredState, StreamRecord, TableRecord } from '@/lib/engine/contract/records';
import type { AskStateStore, StateAnswer, StateEntry } from '@/lib/engine/contract/state-store';
import { formatLsn, parseLsn } from '@/lib/model/lsn';
import { takenOver } from './errors';

const TABLE = 'table ';
const NOTE = 'note ';

/** An undefined value removes the entry. */
type Change = [name: string, value: unknown];

const tableEntry = (record: TableRecord): Change => [`${TABLE}${record.shape.oid}`, record];

function failureOf(answer: StateAnswer): DestinationDown {
  if (answer.kind !== 'failed') return takenOver();
  return new DestinationDown({
    code: 'state_store_unreachable',
    summary: "The pipeline keeps its checkpoint in Tailrace's state store, which could not be used.",
    detail: `Cause: ${answer.reason}.`,
    hint: 'It goes on from its checkpoint once the state store is back.',
  });
}

export class KeptState implements StateKeeper {
  readonly stored: StoredState;

  private constructor(
    private readonly ask: AskStateStore,
    private readonly turn: number,
    private readonly values: Map<string, unknown>,
  ) {
    const stream = values.get('stream') as StreamRecord | undefined;
    this.stored = {
      stream: stream ? { ...stream, checkpoint: parseLsn(values.get('checkpoint') as string) } : null,
      tables: this.tableNames.map((name) => values.get(name) as TableRecord),
    };
  }

  /** Fences out earlier processes. */
  static async open(ask: AskStateStore): Promise<KeptState> {
    const answer = await ask({ kind: 'open' });
    if (answer.kind !== 'opened') throw failureOf(answer);
    const values = answer.entries.map(([name, json]): Change => [name, JSON.parse(json ?? 'null')]);
    return new KeptState(ask, answer.turn, new Map(values));
  }

  /** As last saved. */
  record(oid: number): TableRecord | undefined {
    return this.values.get(`${TABLE}${oid}`) as TableRecord | undefined;
  }

  /** A note is the destination's own, and `reset` leaves it alone. */
  note(name: string): unknown {
    return this.values.get(NOTE + name);
  }

  saveNote(name: string, value: unknown): Promise<void> {
    return this.save([[NOTE + name, value]]);
  }

  /** The notes are saved with it, or not at all. */
  commit({ checkpoint, stream, records }: Progress, notes: Change[] = []): Promise<void> {
    const changes = [...records.map(tableEntry), ...notes.map(([name, value]): Change => [NOTE + name, value])];
    if (checkpoint !== undefined) changes.push(['checkpoint', formatLsn(checkpoint)]);
    if (stream) changes.push(['stream', stream]);
    return this.save(changes);
  }

  reset({ stream, tables }: StoredState): Promise<void> {
    const { checkpoint, ...record } = stream ?? { checkpoint: 0n };
    return this.save([
      ...this.tableNames.map((name): Change => [name, undefined]),
      ...tables.map(tableEntry),
      ['stream', stream ? record : undefined],
      ['checkpoint', formatLsn(checkpoint)],
    ]);
  }

  saveStream(record: StreamRecord): Promise<void> {
    return this.save([['stream', record]]);
  }

  saveTables(records: TableRecord[], forgottenOids: number[] = []): Promise<void> {
    return this.save([
      ...forgottenOids.map((oid): Change => [`${TABLE}${oid}`, undefined]),
      ...records.map(tableEntry),
    ]);
  }

  private get tableNames(): string[] {
    return [...this.values.keys()].filter((name) => name.startsWith(TABLE));
  }

  /** Of two changes to one entry, the later counts. */
  private async save(changes: Change[]): Promise<void> {
    const latest = [...new Map(changes)];
    const entries = latest.map(([name, value]): StateEntry => [
      name,
      value === undefined ? null : JSON.stringify(value),
    ]);
    const answer = await this.ask({ kind: 'save', turn: this.turn, entries });
    if (answer.kind !== 'saved') throw failureOf(answer);
    for (const [name, value] of latest) {
      if (value === undefined) this.values.delete(name);
      else this.values.set(name, value);
    }
  }
}
