// A staged line is a mark, a tab, and a row in COPY's text format. The mark also keeps a row of one empty value from
// being a blank line, and a value that begins with U+FEFF from being the start of a file.
import type { CopyText } from '@/lib/engine/contract/loading';
import { encodeCopyText } from '@/lib/postgres/protocol/copy-text';
import { columnKinds, hasUnchanged, type Tuple } from '@/lib/postgres/protocol/tuple';

const WHOLE = '+';
export const DELETED = '-';
/** A row with unchanged columns is marked by one letter for each column, and this is theirs. */
export const UNCHANGED = 'u';

const NEWLINE = 0x0a;
const PIECE_BYTES = 1024 * 1024;

function markLines(mark: string, lines: Buffer): Buffer {
  const text = lines.toString('latin1', 0, lines.length - 1);
  return Buffer.from(`${mark}\t${text.replaceAll('\n', `\n${mark}\t`)}\n`, 'latin1');
}

export function encodeLines(mark: string, rows: Tuple[]): Buffer[] {
  return Array.from(encodeCopyText(rows), (chunk) => markLines(mark, chunk));
}

/** For rows of different keys, whose order does not matter. Also says which columns any of them leaves unchanged. */
export function encodeNewRows(rows: Tuple[]): { chunks: Buffer[]; unchanged: number[] } {
  const byMark = new Map<string, Tuple[]>();
  for (const row of rows) {
    const mark = hasUnchanged(row) ? columnKinds(row).replaceAll('n', 't') : WHOLE;
    const alike = byMark.get(mark);
    if (alike) alike.push(row);
    else byMark.set(mark, [row]);
  }
  const indexes = [...byMark.keys()].flatMap((mark) =>
    mark.split('').flatMap((kind, at) => (kind === UNCHANGED ? at : [])),
  );
  return { chunks: [...byMark].flatMap(([mark, alike]) => encodeLines(mark, alike)), unchanged: [...new Set(indexes)] };
}

export function encodeCounts(counts: Map<bigint, number>): Buffer[] {
  return Array.from(counts, ([identity, count]) => Buffer.from(`${WHOLE}\t${identity}\t${count}\n`));
}

/** Cuts a copy into pieces of whole, marked lines. */
export async function* copyLines(rows: CopyText): AsyncGenerator<Buffer> {
  let held: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of rows) {
    bytes += chunk.length;
    const end = bytes < PIECE_BYTES ? 0 : chunk.lastIndexOf(NEWLINE) + 1;
    if (end === 0) {
      held.push(chunk);
      continue;
    }
    yield markLines(WHOLE, Buffer.concat([...held, chunk.subarray(0, end)]));
    held = [chunk.subarray(end)];
    bytes = chunk.length - end;
  }
  if (bytes > 0) yield markLines(WHOLE, Buffer.concat(held));
}
