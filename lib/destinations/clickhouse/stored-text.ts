// Prints stored values as Postgres would, so that a mask or a new type makes of them what it makes of the source's.
import { fieldsOf, type ColumnLayout, type Layout } from './layout';
import { quoteName } from './sql';

interface Printer {
  /** SQL for a text that says all there is to the value, and is NULL for NULL. */
  sql: (value: string) => string;
  finish?: (text: string, isZoned: boolean) => string;
}

const DAY_MS = 86_400_000;
const plain = (value: string): string => `toString(${value})`;

/** Both give the shortest digits that read back the same. Postgres turns to an exponent at `plainDigits`. */
function float(plainDigits: number): Printer {
  const finish = (text: string): string => {
    const value = Number(text.replace('inf', 'Infinity'));
    if (Object.is(value, -0)) return '-0';
    if (!Number.isFinite(value)) return String(value);
    const exponent = Number(value.toExponential().split('e')[1]);
    return exponent >= -4 && exponent < plainDigits
      ? String(value)
      : value.toExponential().replace(/(?<=e.)\d$/, '0$&');
  };
  return { sql: plain, finish };
}

function printTimestamp(text: string, isZoned: boolean): string {
  const fraction = ((BigInt(text) % 1_000_000n) + 1_000_000n) % 1_000_000n;
  const whole = new Date(Number((BigInt(text) - fraction) / 1000n)).toISOString().slice(0, 19).replace('T', ' ');
  return whole + `.${fraction.toString().padStart(6, '0')}`.replace(/\.?0*$/, '') + (isZoned ? '+00' : '');
}

/** By the names of value types. The others print alike in both. */
const PRINTERS: Record<string, Printer> = {
  float32: float(6),
  float64: float(15),
  bool: { sql: (value) => plain(`toUInt8(${value})`), finish: (text) => (text === '0' ? 'f' : 't') },
  date: {
    sql: (value) => plain(`toInt32(${value})`),
    finish: (text) => new Date(Number(text) * DAY_MS).toISOString().slice(0, 10),
  },
  timestamp: { sql: (value) => plain(`toUnixTimestamp64Micro(${value})`), finish: printTimestamp },
  bytes: { sql: (value) => `concat('\\\\x', lower(hex(${value})))` },
};

function printElement(text: string | null): string {
  if (text === null) return 'NULL';
  return /^$|^null$|[{},"\\ \t\n\r\v\f]/i.test(text) ? `"${text.replace(/["\\]/g, '\\$&')}"` : text;
}

/** One value of an answer: a text, or a list's elements after one that is NULL if the list is. */
export type Selected = string | null | (string | null)[];

/** What to select for a column, and what turns that into Postgres's text. */
export function storedText(
  layout: Layout,
  column: ColumnLayout,
  isZoned: boolean,
): { sql: string; read: (selected: Selected) => string | null } {
  const [kind, , scale = ''] = column.type.split(' ');
  const { sql, finish }: Printer = PRINTERS[column.type] ?? {
    sql: kind === 'decimal' ? (value) => `toDecimalString(${value}, ${scale})` : plain,
  };
  const one = (text: string | null): string | null => (text !== null && finish ? finish(text, isZoned) : text);
  const [value = '', isNull = ''] = fieldsOf(layout, column).map(({ name }) => quoteName(name));
  return {
    sql: column.isList
      ? `arrayPushFront(arrayMap(_tailrace_element -> ${sql('_tailrace_element')}, ${value}), if(${isNull}, NULL, ''))`
      : sql(value),
    read(selected) {
      if (!Array.isArray(selected)) return one(selected);
      return selected[0] === null ? null : `{${selected.slice(1).map(one).map(printElement).join()}}`;
    },
  };
}
