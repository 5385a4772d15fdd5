import { SchemaChanged } from '@/lib/engine/contract/errors';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { restateBounds, type BoundTest } from '@/lib/postgres/catalog/partition-bounds';
import { BinaryBuffer } from './binary-buffer';
import { columnAt, type Layout } from './layout';
import { quoteName } from './sql';
import { Unfit, valueTypeNamed } from './value-types';

/** The value types that both databases sort alike. */
const ORDERED = /^(u?int\d+|decimal .*|date|timestamp)$/;
/** Postgres's types whose values are equal just when what is stored of them is. */
const EQUAL_AS_STORED = /^(text|character varying(\(\d+\))?|boolean|uuid)$/;

function translateTest(shape: TableShape, layout: Layout, test: BoundTest): string | undefined {
  const { isCast, operator, constants } = test;
  const source = shape.columns.find(({ name }) => name === test.column);
  const column = source && columnAt(layout, source.attnum);
  if (!column || column.isList || source.type.kind !== 'builtin') return undefined;
  const name = quoteName(column.name);
  if (operator.startsWith('IS')) return `(${name} ${operator})`;

  const isExact = ORDERED.test(column.type) || (operator === '=' && EQUAL_AS_STORED.test(source.type.sql));
  if (!isExact || (isCast && column.type !== 'text')) return undefined;
  const type = valueTypeNamed(column.type);
  const isBoolean = source.type.sql === 'boolean';
  const texts = constants.map(({ text }) => (isBoolean ? text.slice(0, 1) : text));
  try {
    for (const text of texts) type.write(text, new BinaryBuffer());
  } catch (error) {
    if (error instanceof Unfit) return undefined;
    throw error;
  }
  return `(${texts.map((text) => `${name} ${operator} ${type.literal(text)}`).join(' OR ')})`;
}

/** Partitions' constraints in ClickHouse's SQL. Throws SchemaChanged unless they are sure to pick the same rows. */
export function translateBounds(shape: TableShape, layout: Layout, condition: string): string {
  const bounds = restateBounds(condition, (test) => translateTest(shape, layout, test));
  if (bounds === undefined)
    throw new SchemaChanged('A partition changed whose rows cannot be picked out in ClickHouse.');
  return bounds;
}
