import pg from 'pg';
import stringWidth from 'string-width';
import { SetupError } from '@/lib/host/setup-error';
import type { TextResult } from '@/lib/store/read-only-query';

const { BOOL, INT2, INT4, INT8, OID, FLOAT4, FLOAT8, NUMERIC, JSON: JSON_TEXT, JSONB, TIMESTAMPTZ } = pg.types.builtins;
const NUMBER_TYPES = new Set<number>([INT2, INT4, INT8, OID, FLOAT4, FLOAT8, NUMERIC]);
const JSON_TYPES = new Set<number>([JSON_TEXT, JSONB]);
const BOOLEAN_TYPE: number = BOOL;
const TIME_TYPE: number = TIMESTAMPTZ;

/** Errors quote users' rows, which must not move the cursor or break a line. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (char) =>
    char === '\n' ? '\\n' : `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
}

/** Laid out as psql would, where NULL is blank. */
export function formatTable({ columns, typeOids, rows }: TextResult): string {
  const cells = [columns, ...rows].map((row) => row.map((value) => printable(value ?? '')));
  const widths = columns.map((_, at) => cells.reduce((widest, row) => Math.max(widest, stringWidth(row[at] ?? '')), 0));
  const lines = cells.map((row) => {
    const padded = row.map((text, at) => {
      const padding = ' '.repeat((widths[at] ?? 0) - stringWidth(text));
      return NUMBER_TYPES.has(typeOids[at] ?? 0) ? padding + text : text + padding;
    });
    return ` ${padded.join(' | ')}`.trimEnd();
  });
  lines.splice(1, 0, widths.map((width) => '-'.repeat(width + 2)).join('+'));
  return `${lines.join('\n')}\n(${rows.length} ${rows.length === 1 ? 'row' : 'rows'})`;
}

/** Numbers are written with Postgres's own digits, which a JavaScript number could round. */
function jsonValue(text: string | null, typeOid: number): string {
  if (text === null) return 'null';
  if (typeOid === BOOLEAN_TYPE) return String(text === 't');
  if (JSON_TYPES.has(typeOid) || (NUMBER_TYPES.has(typeOid) && /^-?\d/.test(text))) return text;
  return JSON.stringify(typeOid === TIME_TYPE ? text.replace(/^(\S+) (\S+)\+00$/, '$1T$2Z') : text);
}

export function formatJson({ columns, typeOids, rows }: TextResult): string {
  const repeated = columns.find((name, at) => columns.indexOf(name) !== at);
  if (repeated !== undefined) throw new SetupError(`Two columns are named ${repeated}. Rename one with AS.`);
  const objects = rows.map((row) => {
    const fields = row.map((text, at) => `${JSON.stringify(columns[at])}: ${jsonValue(text, typeOids[at] ?? 0)}`);
    return `  {${fields.join(', ')}}`;
  });
  return objects.length === 0 ? '[]' : `[\n${objects.join(',\n')}\n]`;
}
