import { columnEnd, TEXT, TEXT_HEADER_BYTES, type Tuple } from './tuple';

export type TupleKey = string | number;

const DIGIT_ZERO = 0x30;
/** All of which a double holds exactly. */
const MOST_DIGITS = 15;

/** Most keys are whole numbers, which a Map finds several times as fast as strings. No two texts give the same one. */
function readKeyValue(tuple: Tuple, start: number, end: number): TupleKey {
  const digits = end - start;
  if (digits === 1 || (digits > 1 && digits <= MOST_DIGITS && tuple[start] !== DIGIT_ZERO)) {
    let value = 0;
    let at = start;
    for (; at < end; at++) {
      const digit = (tuple[at] ?? 0) - DIGIT_ZERO;
      if (digit < 0 || digit > 9) break;
      value = value * 10 + digit;
    }
    if (at === end) return value;
  }
  return tuple.toString('latin1', start, end);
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
