import { open, rm, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { countCopyRows } from '@/lib/postgres/protocol/copy-text';
import { isMissing, newId, onDisk } from './folder';
import type { Segment } from './state';

/** The rows of one journal entry, for all of its tables, so that a commit syncs one file however many they are. */
export class BatchFile {
  bytes = 0;
  private readonly name = `${newId()}.rows`;
  private handle: Promise<FileHandle> | undefined;

  constructor(private readonly folder: string) {}

  /** Each chunk holds whole lines. One call at a time. */
  async append(chunks: Buffer[]): Promise<Segment> {
    const data = Buffer.concat(chunks);
    const offset = this.bytes;
    this.bytes += data.length;
    await onDisk(async () => {
      this.handle ??= open(join(this.folder, this.name), 'ax', 0o600);
      await (await this.handle).appendFile(data);
    });
    const longestBytes = chunks.reduce((most, { length }) => Math.max(most, length), 0);
    return {
      file: this.name,
      offset,
      bytes: data.length,
      rows: countCopyRows(data),
      longestBytes,
      checksum: crc32(data),
    };
  }

  /** Makes it durable, and from then on the journal's to remove. */
  async seal(): Promise<void> {
    const opening = this.handle;
    this.handle = undefined;
    if (!opening) return;
    await onDisk(async () => {
      const handle = await opening;
      await handle.sync().finally(() => handle.close());
    });
  }

  /** What this fails to remove goes when the journal is next opened. */
  discard(): void {
    void this.handle
      ?.then((handle) => handle.close())
      .then(() => rm(join(this.folder, this.name)))
      .catch(() => undefined);
    this.handle = undefined;
  }
}

/** Undefined if the bytes are not those that were written. */
export async function readSegment(
  folder: string,
  { file, offset, bytes, checksum }: Segment,
): Promise<Buffer | undefined> {
  const handle = await open(join(folder, file), 'r').catch((error: unknown) => {
    if (!isMissing(error)) throw error;
  });
  if (!handle) return undefined;
  const { buffer } = await handle.read(Buffer.alloc(bytes), 0, bytes, offset).finally(() => handle.close());
  return crc32(buffer) === checksum ? buffer : undefined;
}
