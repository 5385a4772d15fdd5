// Prints a row as the same text in Postgres and in ClickHouse, so that their hashes can be compared. Values are separated
// by commas, and NULL is N. Only text may hold any character, so it is quoted. A list is its bounds, as in [1:3], and
// then its elements. A value that ClickHouse cannot hold, such as an infinite date, prints as no stored value does.
import type { ColumnShape } from '@/lib/model/tables/table-shape';
import { publishedValue } from '@/lib/postgres/published-values';
import { columnAt, fieldsOf, type ColumnLayout, type Layout } from './layout';
import { quoteName } from './sql';

/** SQL for a value's text, which is NULL for NULL. */
type Print = (value: string) => string;
type Printers = Record<'postgres' | 'clickhouse', Print>;

/** No column has this name, since the prefix is reserved. */
const ELEMENT = '_tailrace_element';

const AS_PRINTED: Printers = { postgres: (value) => `${value}::text`, clickhouse: (value) => `toString(${value})` };

/** The two databases print different digits for a float, so its bits are used. NaN has many bit patterns. */
function floatBits(bytes: 4 | 8): Printers {
  return {
    postgres: (value) => `case when ${value} = 'NaN' then 'NaN' else encode(float${bytes}send(${value}), 'hex') end`,
    clickhouse: (value) =>
      `if(isNaN(${value}), 'NaN', leftPad(lower(hex(reinterpretAsUInt${8 * bytes}(${value}))), ${2 * bytes}, '0'))`,
  };
}

/** By the names of value types. Integers and UUIDs print alike as they are. */
const PRINTERS: Record<string, Printers> = {
  float32: floatBits(4),
  float64: floatBits(8),
  bool: { postgres: (value) => `${value}::int::text`, clickhouse: (value) => `toString(toUInt8(${value}))` },
  date: {
    postgres: (value) => `trunc(extract(epoch from ${value}))::text`,
    clickhouse: (value) => `toString(toInt64(toInt32(${value})) * 86400)`,
  },
  timestamp: {
    postgres: (value) => `trunc(extract(epoch from ${value}) * 1000000)::text`,
    clickhouse: (value) => `toString(toUnixTimestamp64Micro(${value}))`,
  },
  bytes: { postgres: (value) => `encode(${value}, 'hex')`, clickhouse: (value) => `lower(hex(${value}))` },
  text: {
    // `format` prints a value as COPY does, where a cast would trim a char(n). IS NULL would hold for a composite of NULLs.
    // `replace` refuses a nondeterministic collation.
    postgres: (value) =>
      `case when num_nulls(${value}) = 0 then '"' || replace(format('%s', ${value}) collate "C", '"', '""') || '"' end`,
    clickhouse: (value) => `concat('"', replaceAll(${value}, '"', '""'), '"')`,
  },
};

function printersOf({ type }: ColumnLayout): Printers {
  const [kind, , scale = ''] = type.split(' ');
  if (kind === 'decimal') return { ...AS_PRINTED, clickhouse: (value) => `toDecimalString(${value}, ${scale})` };
  return PRINTERS[type] ?? AS_PRINTED;
}

export function storedColumn(layout: Layout, attnum: number): ColumnLayout {
  const column = columnAt(layout, attnum);
  if (!column) throw new Error(`The layout has no column ${attnum}.`);
  return column;
}

export function textInPostgres(layout: Layout, columns: ColumnShape[]): string {
  const texts = columns.map((source) => {
    const column = storedColumn(layout, source.attnum);
    const [value, print] = [publishedValue(source), printersOf(column).postgres];
    if (!column.isList) return print(value);
    const elements = `array(select ${print(ELEMENT)} from (select unnest(${value}) as ${ELEMENT}) elements)`;
    return `concat(case when ${value} is null then 'N' end, array_dims(${value}), array_to_string(${elements}, ',', 'N'))`;
  });
  return `array_to_string(array[${texts.join(', ')}], ',', 'N')`;
}

export function textInClickhouse(layout: Layout, columns: Pick<ColumnShape, 'attnum'>[]): string {
  const texts = columns.map(({ attnum }) => {
    const column = storedColumn(layout, attnum);
    const print: Print = (value) => `ifNull(${printersOf(column).clickhouse(value)}, 'N')`;
    const [value = '', isNull = ''] = fieldsOf(layout, column).map(({ name }) => quoteName(name));
    if (!column.isList) return print(value);
    const bounds = `if(empty(${value}), '', concat('[1:', toString(length(${value})), ']'))`;
    return `concat(if(${isNull}, 'N', ''), ${bounds}, arrayStringConcat(arrayMap(${ELEMENT} -> ${print(ELEMENT)}, ${value}), ','))`;
  });
  return `concat(${texts.join(", ',', ")})`;
}
