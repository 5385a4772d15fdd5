// Version 1 of the logical replication protocol, under the names that the Postgres manual gives its messages.
import type { Lsn } from '@/lib/model/lsn';
import { uint32At } from './framing';
import { ProtocolError } from './protocol-error';
import { measureTuple, type Tuple } from './tuple';

export interface RelationColumn {
  name: string;
  isKey: boolean;
  typeOid: number;
  typeModifier: number;
}

export interface Relation {
  tag: 'relation';
  oid: number;
  schema: string;
  name: string;
  identityIsFull: boolean;
  columns: RelationColumn[];
}

interface RowMessage {
  oid: number;
  columnCount: number;
}

export type RowChange =
  | (RowMessage & { tag: 'insert'; row: Tuple })
  | (RowMessage & { tag: 'update'; old: Tuple | null; row: Tuple })
  | (RowMessage & { tag: 'delete'; old: Tuple });

export type PgoutputMessage =
  | { tag: 'begin'; commitLsn: Lsn; committedAtMs: number; xid: number; sentAtMs: number }
  | { tag: 'commit'; endLsn: Lsn }
  | Relation
  | RowChange
  | { tag: 'truncate'; oids: number[] }
  | { tag: 'ignored' };

export const POSTGRES_EPOCH_MS = Date.UTC(2000, 0, 1);

class Reader {
  constructor(
    private readonly bytes: Buffer,
    private at: number,
    private readonly end: number,
    private readonly nameEncoding: BufferEncoding,
  ) {}

  /** Moves past `count` bytes, and returns where they begin. */
  take(count: number): number {
    const start = this.at;
    this.at += count;
    if (this.at > this.end) throw new ProtocolError('a message cut short');
    return start;
  }

  letter(): string {
    return String.fromCharCode(this.uint8());
  }

  uint8(): number {
    return this.bytes[this.take(1)] ?? 0;
  }

  uint16(): number {
    return (this.uint8() << 8) | this.uint8();
  }

  uint32(): number {
    return uint32At(this.bytes, this.take(4));
  }

  int32(): number {
    return this.uint32() | 0;
  }

  lsn(): Lsn {
    return (BigInt(this.uint32()) << 32n) | BigInt(this.uint32());
  }

  timeMs(): number {
    return (this.int32() * 2 ** 32 + this.uint32()) / 1000 + POSTGRES_EPOCH_MS;
  }

  string(): string {
    const end = this.bytes.indexOf(0, this.at);
    if (end < 0) throw new ProtocolError('a name with no end');
    return this.bytes.toString(this.nameEncoding, this.take(end + 1 - this.at), end);
  }

  tuple(columnCount: number): Tuple {
    const start = this.at;
    this.at = measureTuple(this.bytes, start, this.end, columnCount);
    return this.bytes.subarray(start, this.at);
  }
}

function readRelation(reader: Reader): Relation {
  const oid = reader.uint32();
  const schema = reader.string();
  const name = reader.string();
  const identityIsFull = reader.letter() === 'f';
  const columns: RelationColumn[] = [];
  for (let left = reader.uint16(); left > 0; left--) {
    const isKey = (reader.uint8() & 1) === 1;
    columns.push({ isKey, name: reader.string(), typeOid: reader.uint32(), typeModifier: reader.int32() });
  }
  return { tag: 'relation', oid, schema, name, identityIsFull, columns };
}

function readRowChange(reader: Reader, kind: string): RowChange {
  const oid = reader.uint32();
  const part = reader.letter();
  const columnCount = reader.uint16();
  const first = reader.tuple(columnCount);
  const firstIsOld = part === 'K' || part === 'O';
  if (kind === 'I' && part === 'N') return { tag: 'insert', oid, columnCount, row: first };
  if (kind === 'U' && part === 'N') return { tag: 'update', oid, columnCount, old: null, row: first };
  if (kind === 'D' && firstIsOld) return { tag: 'delete', oid, columnCount, old: first };
  if (kind === 'U' && firstIsOld && reader.letter() === 'N' && reader.uint16() === columnCount) {
    return { tag: 'update', oid, columnCount, old: first, row: reader.tuple(columnCount) };
  }
  throw new ProtocolError('a row change with the wrong parts');
}

function readTruncate(reader: Reader): PgoutputMessage {
  const oids: number[] = [];
  const count = reader.uint32();
  reader.take(1);
  while (oids.length < count) oids.push(reader.uint32());
  return { tag: 'truncate', oids };
}

function readXLogData(reader: Reader): PgoutputMessage {
  // The data's own position and the end of the WAL, neither of which orders anything.
  reader.take(16);
  const sentAtMs = reader.timeMs();
  const kind = reader.letter();
  switch (kind) {
    case 'I':
    case 'U':
    case 'D':
      return readRowChange(reader, kind);
    case 'B':
      return { tag: 'begin', commitLsn: reader.lsn(), committedAtMs: reader.timeMs(), xid: reader.uint32(), sentAtMs };
    case 'C':
      reader.take(9);
      return { tag: 'commit', endLsn: reader.lsn() };
    case 'R':
      return readRelation(reader);
    case 'T':
      return readTruncate(reader);
    // Type, Origin and Message.
    case 'Y':
    case 'O':
    case 'M':
      return { tag: 'ignored' };
    default:
      throw new ProtocolError(`a message of type ${kind.charCodeAt(0).toString()}`);
  }
}

const XLOG_DATA = 0x77;
const KEEPALIVE = 0x6b;

export interface Keepalive {
  tag: 'keepalive';
  /** Every transaction that committed before this position has been sent. */
  sentLsn: Lsn;
  /** The server is about to time out, or wants to shut down. */
  replyRequested: boolean;
}

export type StreamMessage = PgoutputMessage | Keepalive;

function readKeepalive(reader: Reader): Keepalive {
  const sentLsn = reader.lsn();
  reader.take(8);
  return { tag: 'keepalive', sentLsn, replyRequested: reader.uint8() === 1 };
}

/** Decodes one CopyData payload of the streaming replication protocol. Tuples in the result are views of `bytes`. */
export function decodeStreamMessage(
  bytes: Buffer,
  start: number,
  end: number,
  nameEncoding: BufferEncoding = 'utf8',
): StreamMessage {
  const reader = new Reader(bytes, start, end, nameEncoding);
  const kind = reader.uint8();
  if (kind === XLOG_DATA) return readXLogData(reader);
  if (kind === KEEPALIVE) return readKeepalive(reader);
  throw new ProtocolError('a frame of unknown kind');
}

export function encodeStandbyStatus(storedLsn: Lsn, nowMs: number, wantsReply: boolean): Buffer {
  const status = Buffer.alloc(34);
  status.write('r');
  // Written, flushed and applied.
  for (const at of [1, 9, 17]) status.writeBigUInt64BE(storedLsn, at);
  status.writeBigInt64BE(BigInt(nowMs - POSTGRES_EPOCH_MS) * 1000n, 25);
  status.writeUInt8(Number(wantsReply), 33);
  return status;
}
