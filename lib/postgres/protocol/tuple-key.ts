import { columnEnd, TEXT, TEXT_HEADER_BYTES, type Tuple } from './tuple';

export type TupleKey = string | number;

const DIGIT_ZERO = 0x30;
/** All of which a double holds exactly. */
const MOST_DIGITS = 15;

/** The whole number that these bytes spell, if they do so with no sign or leading zero. No two texts give the same one. */
export function readDigits(bytes: Buffer, start: number, end: number): number | undefined {
  const digits = end - start;
  if (digits === 0 || digits > MOST_DIGITS || (digits > 1 && bytes[start] === DIGIT_ZERO)) return undefined;
  let value = 0;
  for (let at = start; at < end; at++) {
    const digit = (bytes[at] ?? 0) - DIGIT_ZERO;
    if (digit < 0 || digit > 9) return undefined;
    value = value * 10 + digit;
  }
  return value;
}

/** Most keys are whole numbers, which a Map finds several times as fast as strings. */
function readKeyValue(tuple: Tuple, start: number, end: number): TupleKey {
  return readDigits(tuple, start, end) ?? tuple.toString('latin1', start, end);
}

/**
 * A value that is equal for two tuples just when their bytes in these columns are; undefined if one of them is NULL
 * or was not sent. `isKey` has an entry for each column up to the key's last.
 */
export function tupleKey(tuple: Tuple, isKey: boolean[]): TupleKey | undefined {
  let key: TupleKey | undefined;
  let at = 0;
  for (const wanted of isKey) {
    const end = columnEnd(tuple, at);
    if (wanted) {
      if (tuple[at] !== TEXT) return undefined;
      const value = readKeyValue(tuple, at + TEXT_HEADER_BYTES, end);
      // Text never holds a zero byte.
      key = key === undefined ? value : `${key}\0${value}`;
    }
    at = end;
  }
  return key;
}
