// Values go to ClickHouse in binary, converted here: its own text parsers round floats and clamp dates in silence.
import { toBinary, type BinaryBuffer } from './binary-buffer';
import { quoteBytes, quoteText } from './sql';

/** A value that its column's type cannot hold. The message says what kind of value, and never quotes it. */
export class Unfit extends Error {}

/** Both functions take a value as Postgres prints it. */
export interface ValueType {
  sql: string;
  write(text: string, out: BinaryBuffer, years?: Years): void;
  /** An expression for a value that `write` has accepted. */
  literal(text: string): string;
}

const DAY_MS = 86_400_000;
/** The calendar repeats itself after this many days, which are 400 years. */
const CYCLE_DAYS = 146_097;
const MOMENT = /^(\d{4})-(\d\d)-(\d\d)(?: (\d\d):(\d\d):(\d\d)(?:\.(\d{1,6}))?(?:\+00)?)?$/;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;
/** By the bytes that ClickHouse stores, so that most widening on the source changes nothing here. */
const DECIMAL_BYTES = new Map([
  [18, 8],
  [38, 16],
  [76, 32],
]);

function valueType(sql: string, write: ValueType['write']): ValueType {
  return { sql, write, literal: (text) => `CAST(${quoteText(text)} AS ${sql})` };
}

function integer(sql: string, size: number): ValueType {
  const least = sql.startsWith('U') ? 0 : -(2 ** (8 * size - 1));
  const end = least + 2 ** (8 * size);
  return valueType(sql, (text, out) => {
    if (!/^-?\d+$/.test(text)) throw new Unfit('a value that is not a whole number');
    const value = size === 8 ? BigInt(text) : Number(text);
    if (value < least || value >= end) throw new Unfit('a number with too many digits');
    if (typeof value === 'bigint') out.bigInteger(value, size);
    else out.integer(value, size);
  });
}

function float(sql: string, size: 4 | 8): ValueType {
  const write: ValueType['write'] = (text, out) => {
    const value = Number(text);
    if (Number.isNaN(value) && text !== 'NaN') throw new Unfit('a value that is not a number');
    // The digits of this one `real`, rounded to a double, fall exactly between it and the next.
    out.float(size === 4 && Math.abs(value) === 7.038531e-26 ? value * (1 - 1e-9) : value, size);
  };
  const literal = (text: string): string => {
    const bytes = toBinary((out) => {
      write(text, out);
    });
    return `reinterpretAs${sql}(${quoteBytes(bytes)})`;
  };
  return { sql, write, literal };
}

function decimal(precision: number, scale: number): ValueType {
  const size = DECIMAL_BYTES.get(precision) ?? 32;
  return valueType(`Decimal(${precision.toString()}, ${scale.toString()})`, (text, out) => {
    const [, sign = '', whole, fraction = ''] = /^(-?)(\d+)(?:\.(\d+))?$/.exec(text) ?? [];
    if (whole === undefined) throw new Unfit('NaN or an infinity');
    if (fraction.length > scale || (whole !== '0' && whole.length > precision - scale)) {
      throw new Unfit('a number with too many digits');
    }
    out.bigInteger(BigInt(sign + whole + fraction.padEnd(scale, '0')), size);
  });
}

/** The first and the last year that a server's dates and timestamps can have. */
export type Years = readonly [first: number, last: number];
export const FEW_YEARS: Years = [1900, 2299];
export const ALL_YEARS: Years = [1, 9999];

/** Since 1970. */
function readMoment(text: string, [first, last]: Years = ALL_YEARS): { wholeMs: number; microseconds: number } {
  const [, year, month, day, hours = 0, minutes = 0, seconds = 0, fraction = ''] = MOMENT.exec(text) ?? [];
  if (!(Number(year) >= first && Number(year) <= last))
    throw new Unfit(`an infinite date, or one outside the years ${first} to ${last}`);
  // `Date.UTC` takes a year below 100 to be of the twentieth century.
  const laterMs = Date.UTC(
    Number(year) + 400,
    Number(month) - 1,
    Number(day),
    Number(hours),
    Number(minutes),
    Number(seconds),
  );
  return { wholeMs: laterMs - CYCLE_DAYS * DAY_MS, microseconds: Number(fraction.padEnd(6, '0')) };
}

const readDays = (text: string, years?: Years): number => Math.floor(readMoment(text, years).wholeMs / DAY_MS);

function readMicroseconds(text: string, years?: Years): bigint {
  const { wholeMs, microseconds } = readMoment(text, years);
  return BigInt(wholeMs) * 1000n + BigInt(microseconds);
}

function string(read: (text: string) => string | Buffer): ValueType {
  return {
    sql: 'String',
    write: (text, out) => {
      out.string(read(text));
    },
    literal: (text) => quoteBytes(Buffer.from(read(text))),
  };
}

/** Stored state names types by these keys, and decimals as `decimal PRECISION SCALE`. */
const TYPES: Record<string, ValueType> = {
  int16: integer('Int16', 2),
  int32: integer('Int32', 4),
  int64: integer('Int64', 8),
  uint32: integer('UInt32', 4),
  float32: float('Float32', 4),
  float64: float('Float64', 8),
  bool: valueType('Bool', (text, out) => {
    if (text !== 't' && text !== 'f') throw new Unfit('a value that is not a boolean');
    out.byte(text === 't' ? 1 : 0);
  }),
  // Their literals are numbers, since a server may hold more years than it can parse.
  date: {
    sql: 'Date32',
    write: (text, out, years) => {
      out.integer(readDays(text, years), 4);
    },
    literal: (text) => `(toDate32('1970-01-01') + ${readDays(text)})`,
  },
  timestamp: {
    sql: "DateTime64(6, 'UTC')",
    write: (text, out, years) => {
      out.bigInteger(readMicroseconds(text, years), 8);
    },
    literal: (text) => `fromUnixTimestamp64Micro(toInt64(${readMicroseconds(text)}), 'UTC')`,
  },
  uuid: valueType('UUID', (text, out) => {
    if (!UUID.test(text)) throw new Unfit('a value that is not a UUID');
    out.raw(Buffer.from(text.replaceAll('-', ''), 'hex').swap64());
  }),
  bytes: string((text) => (text.startsWith('\\x') ? Buffer.from(text.slice(2), 'hex') : text)),
  text: string((text) => text),
};

const BY_POSTGRES_NAME: Record<string, string> = {
  smallint: 'int16',
  integer: 'int32',
  bigint: 'int64',
  oid: 'uint32',
  real: 'float32',
  'double precision': 'float64',
  boolean: 'bool',
  date: 'date',
  'timestamp without time zone': 'timestamp',
  'timestamp with time zone': 'timestamp',
  uuid: 'uuid',
  bytea: 'bytes',
};

/** For a built-in type that is not an array, as `format_type` prints it. */
export function chooseValueType(postgresType: string): string {
  const [, precision, scale] = /^numeric\((\d+),(\d+)\)$/.exec(postgresType) ?? [];
  if (scale === undefined) return BY_POSTGRES_NAME[postgresType.replace(/\(\d+\)/, '')] ?? 'text';
  const digits = [...DECIMAL_BYTES.keys()].find((most) => most >= Math.max(Number(precision), Number(scale)));
  return digits === undefined ? 'text' : `decimal ${digits.toString()} ${scale}`;
}

export function valueTypeNamed(name: string): ValueType {
  const [, precision, scale] = name.split(' ');
  return TYPES[name] ?? decimal(Number(precision), Number(scale));
}
