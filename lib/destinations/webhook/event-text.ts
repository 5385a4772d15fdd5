// Writes one table's events as JSON. The text is put together by hand, since `JSON.stringify` of an object could not
// keep a document's digits, and costs several times as much.
import type { ChangeEvent } from '@/lib/engine/contract/events';
import { keyIndexes, type TableShape } from '@/lib/model/tables/table-shape';
import { columnEnd, TEXT, TEXT_HEADER_BYTES, type Tuple, type TupleValue } from '@/lib/postgres/protocol/tuple';
import { toJsonFor, type ToJson } from './values';

/** Each column's JSON, or undefined for a value that Postgres did not send. */
type Values = (string | undefined)[];

const NULL = 'n'.charCodeAt(0);
const byShape = new WeakMap<TableShape, EventText>();

export class EventText {
  private readonly table: string;
  private readonly names: string[];
  private readonly converters: ToJson[];
  private readonly all: number[];
  /** Where there is no key, only the whole row says which one is meant. */
  private readonly key: number[];

  private constructor(shape: TableShape) {
    this.table = `"schema":${JSON.stringify(shape.schema)},"table":${JSON.stringify(shape.name)}`;
    this.names = shape.columns.map(({ name }) => JSON.stringify(name));
    this.converters = shape.columns.map(toJsonFor);
    this.all = shape.columns.map((_, index) => index);
    this.key = shape.key.length > 0 ? keyIndexes(shape) : this.all;
  }

  static of(shape: TableShape): EventText {
    let text = byShape.get(shape);
    if (!text) byShape.set(shape, (text = new EventText(shape)));
    return text;
  }

  /** For a row that was read from the table. Nothing says when it was committed. */
  copy(id: string, row: TupleValue[]): string {
    const values = this.converters.map((toJson, index) => {
      const text = row[index];
      return typeof text === 'string' ? toJson(text) : 'null';
    });
    return this.event(id, 'copy', this.object(values, this.key), this.object(values, this.all), 'null');
  }

  /** For the truncate that comes before a second copy. */
  emptying(id: string): string {
    return this.event(id, 'truncate', '{}', '{}', 'null');
  }

  /** `committedAt` is JSON. */
  change(id: string, { operation, old, row }: ChangeEvent, committedAt: string): string {
    const before = old && this.read(old);
    const oldKey = before && this.object(before, this.key);
    if (!row) return this.event(id, operation, oldKey ?? '{}', '{}', committedAt);

    const values = this.read(row);
    // An old row has NULL for each column outside the replica identity, and a value that is stored out of line is never NULL.
    for (const [index, value] of before?.entries() ?? []) if (value !== 'null') values[index] ??= value;
    const key = this.object(values, this.key);
    let more = oldKey && oldKey !== key ? `,"oldKey":${oldKey}` : '';
    if (values.includes(undefined))
      more += `,"unchanged":[${this.names.filter((_, index) => values[index] === undefined).join()}]`;
    return this.event(id, operation, key, this.object(values, this.all) + more, committedAt);
  }

  private event(id: string, operation: string, key: string, row: string, committedAt: string): string {
    return `{"id":"${id}","operation":"${operation}",${this.table},"key":${key},"row":${row},"committedAt":${committedAt}}`;
  }

  private read(tuple: Tuple): Values {
    let at = 0;
    return this.converters.map((toJson) => {
      const [kind, start] = [tuple[at], at + TEXT_HEADER_BYTES];
      at = columnEnd(tuple, at);
      if (kind === TEXT) return toJson(tuple.toString('utf8', start, at));
      return kind === NULL ? 'null' : undefined;
    });
  }

  private object(values: Values, indexes: number[]): string {
    let text = '';
    for (const index of indexes) {
      const value = values[index];
      if (value !== undefined) text += `${text && ','}${this.names[index] ?? ''}:${value}`;
    }
    return `{${text}}`;
  }
}
