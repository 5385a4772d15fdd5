// How the frontend/backend protocol delimits messages: a type byte, then a length that counts itself.
import { ProtocolError } from './protocol-error';

export const HEADER_BYTES = 5;
const COPY_DATA = 0x64;

/** Buffer's own checks its argument, which shows when it runs several times for each value. */
export function uint32At(bytes: Buffer, at: number): number {
  return (
    (((bytes[at] ?? 0) << 24) | ((bytes[at + 1] ?? 0) << 16) | ((bytes[at + 2] ?? 0) << 8) | (bytes[at + 3] ?? 0)) >>> 0
  );
}

export function messageEnd(bytes: Buffer, at: number): number {
  return at + 1 + uint32At(bytes, at + 1);
}

/** Regroups a server's bytes into runs of whole messages: CopyData for one listener, all else for the other. */
export class MessageSorter {
  private pending: Buffer[] = [];
  private pendingBytes = 0;
  private neededBytes = HEADER_BYTES;

  constructor(
    private readonly onCopyData: (run: Buffer) => void,
    private readonly onOthers: (run: Buffer) => void,
  ) {}

  push(chunk: Buffer): void {
    this.pending.push(chunk);
    this.pendingBytes += chunk.length;
    if (this.pendingBytes < this.neededBytes) return;
    const bytes = this.pending.length === 1 ? chunk : Buffer.concat(this.pending);
    let start = 0;
    for (let end = runEnd(bytes, start); end > start; end = runEnd(bytes, start)) {
      (bytes[start] === COPY_DATA ? this.onCopyData : this.onOthers)(bytes.subarray(start, end));
      start = end;
    }
    this.pendingBytes = bytes.length - start;
    this.pending = this.pendingBytes > 0 ? [bytes.subarray(start)] : [];
    this.neededBytes = this.pendingBytes < HEADER_BYTES ? HEADER_BYTES : messageEnd(bytes, start) - start;
  }
}

function runEnd(bytes: Buffer, start: number): number {
  const isCopyData = bytes[start] === COPY_DATA;
  let at = start;
  while (at + HEADER_BYTES <= bytes.length && (bytes[at] === COPY_DATA) === isCopyData) {
    const end = messageEnd(bytes, at);
    if (end < at + HEADER_BYTES) throw new ProtocolError('a message shorter than its header');
    if (end > bytes.length) break;
    at = end;
  }
  return at;
}

/** Closes a run up over its headers, in place. */
export function joinPayloads(run: Buffer): { bytes: Buffer; messages: number } {
  let length = 0;
  let messages = 0;
  for (let at = 0; at < run.length; messages++) {
    const end = messageEnd(run, at);
    run.copyWithin(length, at + HEADER_BYTES, end);
    length += end - at - HEADER_BYTES;
    at = end;
  }
  return { bytes: run.subarray(0, length), messages };
}

export function copyDataHeader(payloadBytes: number): Buffer {
  const header = Buffer.of(COPY_DATA, 0, 0, 0, 0);
  header.writeUInt32BE(payloadBytes + HEADER_BYTES - 1, 1);
  return header;
}
