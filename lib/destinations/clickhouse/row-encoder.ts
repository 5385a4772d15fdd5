import { createHash } from 'node:crypto';
import { DiagnosedError } from '@/lib/model/failure';
import { tableLabel } from '@/lib/model/tables/table-name';
import { parseListText } from '@/lib/postgres/protocol/list-text';
import { toBinary, type BinaryBuffer } from './binary-buffer';
import { fieldsOf, storedFields, type ColumnLayout, type Layout } from './layout';
import { FEW_YEARS, Unfit, valueTypeNamed, type Years } from './value-types';

/** A value as Postgres prints it, or one that was read from ClickHouse and is in binary already. */
export type Cell = string | null | Buffer;
type CellWriter = (text: string | null, out: BinaryBuffer) => void;

export const DIGEST_BYTES = 16;

function readList(text: string | null): (string | null)[] {
  const elements = text === null ? [] : parseListText(text);
  if (!elements) throw new Unfit('an array of several dimensions, or one not numbered from 1');
  return elements;
}

function cellWriter({ type, isList }: ColumnLayout, isKey: boolean, years: Years): CellWriter {
  const valueType = valueTypeNamed(type);
  const writeOne: CellWriter = (text, out) => {
    if (!isKey) out.byte(text === null ? 1 : 0);
    if (text !== null) valueType.write(text, out, years);
    else if (isKey) throw new Unfit('NULL in its key');
  };
  if (!isList) return writeOne;
  return (text, out) => {
    const elements = readList(text);
    out.count(elements.length);
    for (const element of elements) writeOne(element, out);
    out.byte(text === null ? 1 : 0);
  };
}

/** What goes before rows in the format RowBinaryWithNamesAndTypes. ClickHouse checks it against the table. */
export function rowsHeader(layout: Layout): Buffer {
  const fields = storedFields(layout);
  return toBinary((out) => {
    out.count(fields.length);
    for (const { name } of fields) out.string(name);
    for (const { sql } of fields) out.string(sql);
  });
}

export function digestOf(cells: Buffer): Buffer {
  return createHash('sha256').update(cells).digest().subarray(0, DIGEST_BYTES);
}

/** Turns one table's values into RowBinary, or stops at one that would not arrive as it is. */
export class RowEncoder {
  private readonly writers: CellWriter[];
  private readonly keyIndexes: number[];

  constructor(
    readonly layout: Layout,
    years = FEW_YEARS,
  ) {
    this.writers = layout.columns.map((column) => cellWriter(column, layout.key.includes(column.attnum), years));
    this.keyIndexes = layout.key.map((attnum) => layout.columns.findIndex((column) => column.attnum === attnum));
  }

  writeCells(cells: Cell[], out: BinaryBuffer): void {
    for (let index = 0; index < this.writers.length; index++) this.writeCell(index, cells[index] ?? null, out);
  }

  /** What a stored row is looked up by, in hex: its key, or without one its digest. */
  searchKey(cells: (Cell | undefined)[]): string {
    const hasKey = this.keyIndexes.length > 0;
    const bytes = toBinary((out) => {
      for (const index of hasKey ? this.keyIndexes : this.writers.keys())
        this.writeCell(index, cells[index] ?? null, out);
    });
    return (hasKey ? bytes : digestOf(bytes)).toString('hex');
  }

  keyAlone(cells: (Cell | undefined)[]): Cell[] {
    return cells.map((cell, index) => (this.keyIndexes.includes(index) ? (cell ?? null) : null));
  }

  /** An expression for each field of a column that holds `text`. */
  literals(column: ColumnLayout, text: string | null): string[] {
    toBinary((out) => {
      this.writeCell(this.layout.columns.indexOf(column), text, out);
    });
    const one = (value: string | null): string =>
      value === null ? 'NULL' : valueTypeNamed(column.type).literal(value);
    return column.isList ? [`[${readList(text).map(one).join(', ')}]`, String(text === null)] : [one(text)];
  }

  holds(index: number, text: string): boolean {
    try {
      toBinary((out) => this.writers[index]?.(text, out));
      return true;
    } catch (error) {
      if (error instanceof Unfit) return false;
      throw error;
    }
  }

  private writeCell(index: number, cell: Cell, out: BinaryBuffer): void {
    try {
      if (cell === null || typeof cell === 'string') this.writers[index]?.(cell, out);
      else out.raw(cell);
    } catch (error) {
      throw error instanceof Unfit ? this.explain(this.layout.columns[index] as ColumnLayout, error) : error;
    }
  }

  private explain(column: ColumnLayout, { message }: Unfit): DiagnosedError {
    const { table } = this.layout;
    const type = fieldsOf(this.layout, column)[0]?.sql ?? '';
    return new DiagnosedError({
      code: 'destination_value_unfit',
      summary: `The column "${column.name}" of ${tableLabel(table)} holds ${message}, which ClickHouse's ${type} cannot.`,
      hint: 'Keep this column as text. Or change the value on the source, and restart replication for this table.',
      column: column.name,
      permanent: true,
    });
  }
}
