import type { PortableType } from '@/lib/model/tables/table-shape';

const WIDEST_DECIMAL = 38;

/** By Postgres's name without its modifier, the type as DuckDB describes it. All others are kept as text. */
const TYPES: Record<string, string> = {
  boolean: 'BOOLEAN',
  smallint: 'SMALLINT',
  integer: 'INTEGER',
  bigint: 'BIGINT',
  oid: 'UINTEGER',
  real: 'FLOAT',
  'double precision': 'DOUBLE',
  date: 'DATE',
  'time without time zone': 'TIME',
  'time with time zone': 'TIME WITH TIME ZONE',
  'timestamp without time zone': 'TIMESTAMP',
  'timestamp with time zone': 'TIMESTAMP WITH TIME ZONE',
  uuid: 'UUID',
  bytea: 'BLOB',
  json: 'JSON',
  jsonb: 'JSON',
};

function scalarType(sql: string): string {
  const [, precision, scale] = /^numeric\((\d+),(\d+)\)$/.exec(sql)?.map(Number) ?? [];
  if (precision !== undefined && scale !== undefined && precision <= WIDEST_DECIMAL && scale <= precision) {
    return `DECIMAL(${precision},${scale})`;
  }
  return sql.startsWith('interval') ? 'INTERVAL' : (TYPES[sql.replace(/\(\d+\)/, '')] ?? 'VARCHAR');
}

export function duckdbType(type: PortableType): string {
  // Arrays of box alone part their elements with semicolons.
  if (type.kind !== 'builtin' || type.sql === 'box[]') return 'VARCHAR';
  return type.sql.endsWith('[]') ? `${scalarType(type.sql.slice(0, -2))}[]` : scalarType(type.sql);
}

/** Whether a cast keeps every stored value just as a new copy would have it. */
export function widensExactly(from: string, to: string): boolean {
  const withoutPrecision = (type: string): string => type.replace(/^DECIMAL\(\d+/, 'DECIMAL(');
  return withoutPrecision(from) === withoutPrecision(to);
}

/** How many bits of a whole number each type keeps exactly, and whether it has a sign as well. */
const INTEGERS: Record<string, [bits: number, isSigned: boolean]> = {
  SMALLINT: [15, true],
  INTEGER: [31, true],
  UINTEGER: [32, false],
  BIGINT: [63, true],
  UBIGINT: [64, false],
  HUGEINT: [127, true],
  UHUGEINT: [128, false],
  FLOAT: [24, true],
  DOUBLE: [53, true],
  BIGNUM: [Infinity, true],
};

/** How many digits a type's values have before the decimal point and after it. */
function digitsOf(type: string): [number, number] | undefined {
  const [, precision, scale] = /^DECIMAL\((\d+),(\d+)\)$/.exec(type)?.map(Number) ?? [];
  if (precision !== undefined && scale !== undefined) return [precision - scale, scale];
  return type.includes('INT') && INTEGERS[type] ? [Math.ceil(INTEGERS[type][0] * Math.log10(2)), 0] : undefined;
}

export const isEnumType = (type: string): boolean => type.startsWith('ENUM(') && type.endsWith(')');

/**
 * Whether a column of the type `stored` keeps every value of `type` exactly. An enum counts as holding text, because it
 * refuses a label that it lacks and never changes one.
 */
export function canHold(stored: string, type: string): boolean {
  // As text, a list of JSON does not tell JSON's null from a missing element.
  if (stored === type || (stored === 'VARCHAR' && type !== 'JSON[]')) return true;
  if (type.endsWith('[]'))
    return stored.endsWith('[]') && !stored.startsWith('ENUM') && canHold(stored.slice(0, -2), type.slice(0, -2));
  if (isEnumType(stored)) return type === 'VARCHAR';
  if (type === 'FLOAT') return stored === 'DOUBLE';
  const [room, needed] = [INTEGERS[stored], INTEGERS[type]];
  if (room && needed && type !== 'DOUBLE') return room[0] >= needed[0] && (room[1] || !needed[1]);
  const [has, needs] = [stored.startsWith('DECIMAL') ? digitsOf(stored) : undefined, digitsOf(type)];
  return has !== undefined && needs !== undefined && has[0] >= needs[0] && has[1] >= needs[1];
}

/** SQL that reads Postgres's text for a value, and gives NULL where the type has no room for it. */
function readScalar(text: string, type: string): string {
  if (type === 'VARCHAR') return text;
  if (type === 'BLOB') return `unhex(substr(${text}, 3))`;
  if (type === 'INTERVAL') return `try_cast(replace(replace(${text}, 'mon', 'month'), '+', '') as INTERVAL)`;
  if (type !== 'DATE' && !type.startsWith('TIMESTAMP')) return `try_cast(${text} as ${type})`;
  const dated = String.raw`if(suffix(${text}, ' BC'), regexp_replace(${text}, '^(\S+)(.*) BC$', '\1 (BC)\2'), ${text})`;
  return `try_cast(${dated} as ${type})`;
}

function readList(text: string, elementType: string, refuse: string): string {
  const items = String.raw`regexp_extract_all(${text}[2:-2], '(?s)"(?:[^"\\]|\\.)*"|[^,]+')`;
  const unquoted = String.raw`if(prefix(item, '"'), regexp_replace(item[2:-2], '(?s)\\(.)', '\1', 'g'), nullif(item, 'NULL'))`;
  const element = `if(element is null, null, coalesce(${readScalar('element', elementType)}, ${refuse}))`;
  // A list has one dimension and starts at one. Postgres prints any other array with "{{" or its bounds first.
  return `if(prefix(${text}, '{') and not prefix(${text}, '{{'),
    list_transform(list_transform(${items}, lambda item: ${unquoted}), lambda element: ${element}), null)`;
}

const MISFIT = /tailrace (misfit|label) (\d+): (.*)/s;

/** SQL that turns Postgres's text into a value of `type`, or raises an error that `findMisfit` can read. */
export function readValue(text: string, type: string, columnIndex: number): string {
  if (type === 'VARCHAR') return text;
  const refuse = `error('tailrace misfit ${columnIndex}: ' || left(${text}, 200))`;
  const value = type.endsWith('[]') ? readList(text, type.slice(0, -2), refuse) : readScalar(text, type);
  return `if(${text} is null, null, coalesce(${value}, ${refuse}))::${type}`;
}

/** SQL that turns a value of the column's `type` into the type that someone has chosen for it, if anyone has. */
export function storeValue(
  value: string,
  { type, storedType = type }: { type: string; storedType?: string },
  columnIndex: number,
): string {
  if (storedType === type) return value;
  if (!isEnumType(storedType)) return `(${value})::${storedType}`;
  const refuse = `error('tailrace label ${columnIndex}: ' || left(${value}::varchar, 200))`;
  return `if(${value} is null, null, coalesce(try_cast(${value} as ${storedType}), ${refuse}))::${storedType}`;
}

export function findMisfit(message: string): { columnIndex: number; value: string; isLabel: boolean } | undefined {
  const [, kind, index, value = ''] = MISFIT.exec(message) ?? [];
  return index === undefined ? undefined : { columnIndex: Number(index), value, isLabel: kind === 'label' };
}

/** Whether Postgres's text for it can hold a backslash or a control character, which COPY escapes. */
export function mayBeEscaped(type: string): boolean {
  return /^(VARCHAR|BLOB|JSON)/.test(type);
}
