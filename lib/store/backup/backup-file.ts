// A backup is gzipped JSON, one value a line: a header, then batches of rows. It needs no pg_dump, which the Postgres
// from npm lacks, and any version of Postgres can read it.
import { createReadStream, createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { z } from 'zod';
import { StoreError } from '../store-error';

const headerSchema = z.object({
  format: z.literal('tailrace backup 1'),
  madeAt: z.iso.datetime(),
  /** The last that the store had been through, by the time that names it. */
  migration: z.number(),
  keyCheck: z.string(),
});
/** Each row is Postgres's own text of the whole record. */
const batchSchema = z.object({ table: z.string(), rows: z.array(z.string()) });

export type BackupHeader = z.infer<typeof headerSchema>;
export type BackupBatch = z.infer<typeof batchSchema>;

/** The file appears only once it is whole and on disk. */
export async function writeBackupFile(
  file: string,
  header: BackupHeader,
  batches: AsyncIterable<BackupBatch>,
): Promise<void> {
  // Newer versions of readline take Unicode's separators for the ends of lines.
  const line = (value: object): string =>
    `${JSON.stringify(value).replace(/[\u2028\u2029]/g, (char) => `\\u${char.charCodeAt(0).toString(16)}`)}\n`;
  async function* lines(): AsyncGenerator<string> {
    yield line(header);
    for await (const batch of batches) yield line(batch);
  }
  const draft = `${file}.${process.pid}.partial`;
  try {
    await pipeline(lines, createGzip(), createWriteStream(draft, { flags: 'wx', mode: 0o600, flush: true }));
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

/** Throws, at the latest after the last line, if the file was cut short or changed: gzip has a checksum. */
async function* readLines<Value>(file: string, schema: z.ZodType<Value>, skip: number): AsyncGenerator<Value> {
  const input = createGunzip();
  const source = createReadStream(file).on('error', (error) => input.destroy(error));
  try {
    for await (const line of createInterface({ input: source.pipe(input) })) {
      if (skip-- <= 0) yield schema.parse(JSON.parse(line));
    }
  } catch (error) {
    throw error instanceof Error && 'syscall' in error
      ? new StoreError(`${file} cannot be read: ${error.message}`)
      : notABackup(file);
  } finally {
    source.destroy();
    input.destroy();
  }
}

function notABackup(file: string): StoreError {
  return new StoreError(`${file} is damaged, or was not made by \`tailrace backup\`. Nothing was restored.`);
}

export async function readBackupHeader(file: string): Promise<BackupHeader> {
  for await (const header of readLines(file, headerSchema, 0)) return header;
  throw notABackup(file);
}

export function readBackupBatches(file: string): AsyncIterable<BackupBatch> {
  return readLines(file, batchSchema, 1);
}
