import { ProtocolError } from './protocol-error';

const NEWLINE = 0x0a;
/** All that COPY TO escapes. */
const ESCAPED: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v', '\\': '\\' };

export type CopyRow = (string | null)[];

function unescape(_: string, letter: string): string {
  const character = ESCAPED[letter];
  if (character === undefined) throw new ProtocolError('an unknown escape in a copied row');
  return character;
}

function decodeField(field: string): string | null {
  if (field === '\\N') return null;
  return field.includes('\\') ? field.replace(/\\(.?)/gs, unescape) : field;
}

function decodeRow(line: string, columnCount: number): CopyRow {
  const fields = columnCount === 0 && line === '' ? [] : line.split('\t');
  if (fields.length !== columnCount) throw new ProtocolError('a copied row unlike its table');
  return fields.map(decodeField);
}

/** Reads COPY's text format, cut anywhere, and gives the rows that each chunk completes. */
export async function* decodeCopyRows(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  columnCount: number,
): AsyncGenerator<CopyRow[]> {
  let unfinished: Buffer[] = [];
  for await (const chunk of chunks) {
    const end = chunk.lastIndexOf(NEWLINE);
    if (end >= 0) {
      const lines = Buffer.concat([...unfinished, chunk.subarray(0, end)]).toString();
      unfinished = [];
      yield lines.split('\n').map((line) => decodeRow(line, columnCount));
    }
    if (end + 1 < chunk.length) unfinished.push(chunk.subarray(end + 1));
  }
  if (unfinished.length > 0) throw new ProtocolError('a copied row cut short');
}
