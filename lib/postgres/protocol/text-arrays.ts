import { columnEnd, TEXT, type Tuple } from './tuple';

const TEXT_OID = 25;
export const ARRAY_HEADER_BYTES = 20;
const LENGTH_BYTES = 4;
/** Below this, a loop beats the call into native code. */
const SHORT_VALUE_BYTES = 48;

interface Output {
  bytes: Buffer;
  length: number;
}

function measureColumns(rows: Tuple[], columnCount: number): number[] {
  const sizes = new Array<number>(columnCount).fill(ARRAY_HEADER_BYTES);
  for (const row of rows) {
    for (let column = 0, at = 0; column < columnCount; column++) {
      const end = columnEnd(row, at);
      sizes[column] = (sizes[column] ?? 0) + Math.max(end - at - 1, LENGTH_BYTES);
      at = end;
    }
  }
  return sizes;
}

function startArray(size: number, rowCount: number): Output {
  const bytes = Buffer.allocUnsafe(size);
  // Dimensions, may hold nulls, element type, length, lower bound.
  [1, 1, TEXT_OID, rowCount, 1].forEach((field, index) => bytes.writeInt32BE(field, index * 4));
  return { bytes, length: ARRAY_HEADER_BYTES };
}

function append(out: Output, row: Tuple, at: number, end: number): void {
  const { bytes } = out;
  if (row[at] !== TEXT) {
    out.length = bytes.writeInt32BE(-1, out.length);
  } else if (end - at > SHORT_VALUE_BYTES) {
    out.length += row.copy(bytes, out.length, at + 1, end);
  } else {
    let to = out.length;
    for (let from = at + 1; from < end; from++) bytes[to++] = row[from] ?? 0;
    out.length = to;
  }
}

/**
 * Turns rows into one `text[]` parameter for each of the given columns, in binary form. That form is a length and
 * the bytes, just as in a tuple, so nothing is escaped. An unchanged value becomes NULL.
 */
export function encodeTextArrays(rows: Tuple[], columnIndexes: number[]): Buffer[] {
  const columnCount = Math.max(...columnIndexes) + 1;
  const wanted = new Set(columnIndexes);
  const outputs = measureColumns(rows, columnCount).map((size, column) =>
    wanted.has(column) ? startArray(size, rows.length) : undefined,
  );
  for (const row of rows) {
    let at = 0;
    for (const out of outputs) {
      const end = columnEnd(row, at);
      if (out) append(out, row, at, end);
      at = end;
    }
  }
  return columnIndexes.flatMap((column) => outputs[column]?.bytes ?? []);
}
