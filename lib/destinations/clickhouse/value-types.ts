// Values go to ClickHouse in binary, converted here: its own text parsers round floats and clamp dates in silence.
import { toBinary, type BinaryBuffer } from './binary-buffer';
import { quoteBytes, quoteText } from './sql';

/** A value that its column's type cannot hold. The message says what kind of value, and never quotes it. */
export class Unfit extends Error {}

/** Both functions take a value as Postgres prints it. */
export interface ValueType {
  sql: string;
  write(text: string, out: BinaryBuffer): void;
  /** An expression for a value that `write` has accepted. */
  literal(text: string): string;
}

const DAY_MS = 86_400_000;
const [FIRST_YEAR, LAST_YEAR] = [1900, 2299];
const MOMENT = /^(\d{4})-(\d\d)-(\d\d)(?: (\d\d):(\d\d):(\d\d)(?:\.(\d{1,6}))?(?:\+00)?)?$/;
/** By the bytes that ClickHouse stores, so that most widening on the source changes nothing here. */
const DECIMAL_BYTES = new Map([
  [18, 8],
  [38, 16],
  [76, 32],
]);

function valueType(sql: string, write: ValueType['write']): ValueType {
  return { sql, write, literal: (text) => `CAST(${quoteText(text.replace(/\+00$/, ''))} AS ${sql})` };
}

function integer(sql: string, size: number): ValueType {
  return valueType(sql, (text, out) => {
    if (!/^-?\d+$/.test(text)) throw new Unfit('a value that is not a whole number');
    if (size === 8) out.bigInteger(BigInt(text), size);
    else out.integer(Number(text), size);
  });
}

function float(sql: string, size: 4 | 8): ValueType {
  const write: ValueType['write'] = (text, out) => {
    const value = Number(text);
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

function readMoment(text: string): { wholeMs: number; microseconds: number } {
  const [, year, month, day, hours = 0, minutes = 0, seconds = 0, fraction = ''] = MOMENT.exec(text) ?? [];
  if (!(Number(year) >= FIRST_YEAR && Number(year) <= LAST_YEAR)) {
    throw new Unfit(`an infinite date, or one outside the years ${FIRST_YEAR.toString()} to ${LAST_YEAR.toString()}`);
  }
  return {
    wholeMs: Date.UTC(Number(year), Number(month) - 1, Number(day), Number(hours), Number(minutes), Number(seconds)),
    microseconds: Number(fraction.padEnd(6, '0')),
  };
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
    out.byte(text === 't' ? 1 : 0);
  }),
  date: valueType('Date32', (text, out) => {
    out.integer(readMoment(text).wholeMs / DAY_MS, 4);
  }),
  timestamp: valueType("DateTime64(6, 'UTC')", (text, out) => {
    const { wholeMs, microseconds } = readMoment(text);
    out.bigInteger(BigInt(wholeMs) * 1000n + BigInt(microseconds), 8);
  }),
  uuid: valueType('UUID', (text, out) => {
    out.raw(Buffer.from(text.replaceAll('-', ''), 'hex').swap64());
  }),
  bytes: string((text) => Buffer.from(text.slice('\\x'.length), 'hex')),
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
