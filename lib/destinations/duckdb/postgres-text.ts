// A kept row that is hashed, or turned into text, has to come out as the source would have printed it. DuckDB's SQL gets
// most types there. For floats, intervals and lists it only supplies the parts, and the text is put together here.
import { intervalParts, ownValue, readableText, type StoredValue } from './row-text';

/** From this power of ten on, Postgres prints a float with an exponent. */
const FIRST_EXPONENT: Record<string, number> = { FLOAT: 6, DOUBLE: 15 };

function floatText(text: string, firstExponent: number): string {
  const value = Number(text.replace('inf', 'Infinity'));
  if (!Number.isFinite(value)) return String(value);
  const [digits = '', power = ''] = value.toExponential().split('e');
  if (Number(power) >= -4 && Number(power) < firstExponent) return Object.is(value, -0) ? '-0' : String(value);
  return `${digits}e${power.charAt(0)}${power.slice(1).padStart(2, '0')}`;
}

/** As with IntervalStyle set to `postgres`, where a positive part that follows a negative one has a plus sign. */
function intervalText(text: string): string {
  const [years = 0, months = 0, days = 0, ...time] = text.split(' ').map(Number);
  const parts = Object.entries({ year: years, mon: months, day: days }).flatMap(([unit, count]) =>
    count === 0 ? [] : `${count} ${unit}${count === 1 ? '' : 's'}`,
  );
  if (parts.length === 0 || time.some(Boolean)) {
    const [hours, minutes, micros = ''] = time.map((part, index) =>
      String(Math.abs(part)).padStart(index < 2 ? 2 : 8, '0'),
    );
    const seconds = `${micros.slice(0, 2)}.${micros.slice(2)}`.replace(/\.?0*$/, '');
    parts.push(`${time.some((part) => part < 0) ? '-' : ''}${[hours, minutes, seconds].join(':')}`);
  }
  return parts
    .map((part, index) => (parts[index - 1]?.startsWith('-') && !part.startsWith('-') ? `+${part}` : part))
    .join(' ');
}

const elementText = (text: string): string =>
  /^$|^null$|[{},"\\ \t\n\r\v\f]/i.test(text) ? `"${text.replace(/["\\]/g, '\\$&')}"` : text;

/** SQL for a value other than NULL, and what turns its result into the text that Postgres prints. */
export function postgresText(value: StoredValue): { sql: string; finish: (text: string) => string } {
  const { type } = value;
  if (type.endsWith('[]')) {
    const item = postgresText({ sql: 'item', type: type.slice(0, -2), storedType: type.slice(0, -2) });
    const print = (text: string | null): string => (text === null ? 'NULL' : elementText(item.finish(text)));
    return {
      sql: `to_json(list_transform(${ownValue(value)}, lambda item: ${item.sql}))::varchar`,
      finish: (json) => `{${(JSON.parse(json) as (string | null)[]).map(print).join()}}`,
    };
  }
  if (type === 'INTERVAL') return { sql: intervalParts(ownValue(value)), finish: intervalText };
  const firstExponent = FIRST_EXPONENT[type];
  return { sql: readableText(value), finish: (text) => (firstExponent ? floatText(text, firstExponent) : text) };
}
