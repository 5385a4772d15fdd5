import type pg from 'pg';
import { joinPayloads } from '../protocol/framing';
import type { CopyDataTap } from './copy-data-tap';

export type CopyFormat = 'text' | 'binary';

/** Told of each chunk as it is passed on. */
export type CopyMeter = (rows: number, bytes: number) => void;

export interface CopyOutOptions {
  format?: CopyFormat;
  meter?: CopyMeter;
}

/** What `COPY what TO STDOUT` sends. A reader that stops early has to close the connection. */
export async function* copyOut(
  client: pg.Client,
  tap: CopyDataTap,
  what: string,
  { format = 'text', meter }: CopyOutOptions,
): AsyncGenerator<Buffer> {
  const answer = client.query(`copy ${what} to stdout (format ${format})`);
  const progress = { isOver: false };
  const end = (): void => {
    progress.isOver = true;
    tap.onReadable();
  };
  answer.then(end, end);
  let counted = 0;
  for (;;) {
    const runs = tap.take();
    for (const { bytes, messages } of runs.map(joinPayloads)) {
      counted += messages;
      meter?.(messages, bytes.length);
      yield bytes;
    }
    if (runs.length > 0) continue;
    if (progress.isOver) break;
    await new Promise<void>((resolve) => (tap.onReadable = resolve));
  }
  const { rowCount } = await answer;
  // Each row is one message, and so is the binary format's trailer.
  meter?.((rowCount ?? counted) - counted, 0);
}
