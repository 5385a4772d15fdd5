import type { StoredState, StreamRecord, TableRecord } from '@/lib/engine/contract/records';
import { formatLsn, parseLsn } from '@/lib/model/lsn';
import type { Entry } from './state-table';

export const STREAM_KEY = 'stream';
export const CHECKPOINT_KEY = 'checkpoint';
export const RECORD_KEY = 'record/';

export function recordEntry(record: TableRecord): Entry {
  return { key: RECORD_KEY + record.shape.oid.toString(), value: record };
}

export function forgottenEntry(oid: number): Entry {
  return { key: RECORD_KEY + oid.toString(), value: undefined };
}

export function stateEntries({ stream, tables }: StoredState): Entry[] {
  return [
    { key: STREAM_KEY, value: stream ? { ...stream, checkpoint: undefined } : undefined },
    { key: CHECKPOINT_KEY, value: stream ? formatLsn(stream.checkpoint) : undefined },
    ...tables.map(recordEntry),
  ];
}

export function entriesUnder(entries: Entry[], prefix: string): Entry[] {
  return entries.filter(({ key }) => key.startsWith(prefix));
}

export function readStoredState(entries: Entry[]): StoredState {
  const stream = entriesUnder(entries, STREAM_KEY)[0]?.value as StreamRecord | undefined;
  const checkpoint = entriesUnder(entries, CHECKPOINT_KEY)[0]?.value as string | undefined;
  return {
    stream: stream && checkpoint !== undefined ? { ...stream, checkpoint: parseLsn(checkpoint) } : null,
    tables: entriesUnder(entries, RECORD_KEY).map(({ value }) => value as TableRecord),
  };
}
