import { CopyNeeded } from '@/lib/engine/contract/destination';
import type { TableShape } from '@/lib/model/table-shape';
import { parseListText } from '@/lib/postgres/protocol/list-text';
import { BinaryBuffer } from './binary-buffer';
import { columnAt, type Layout } from './layout';
import { quoteName } from './sql';
import { Unfit, valueTypeNamed } from './value-types';

const TYPE = String.raw`::(?:character varying|timestamp(?:\(\d\))? with(?:out)? time zone|[a-z]+)(?:\([\d,]+\))?(?:\[\])?`;
const NAME = String.raw`[a-z_][a-z0-9_]*|"(?:[^"]|"")+"`;
const CONSTANT = String.raw`(?:'(?:[^']|'')*'|\d+(?:\.\d+)?|true|false)`;
/** A varchar column is compared as `(name)::text`. */
const COLUMN = String.raw`(?:(?<plain>${NAME})|\((?<cast>${NAME})\)::text)`;
const ARRAY = String.raw`ARRAY\[(?<items>${CONSTANT}(?:${TYPE})?(?:, ${CONSTANT}(?:${TYPE})?)*)\]`;
const TEST = [
  String.raw`IS (?<nullness>NULL|NOT NULL)`,
  String.raw`(?<operator>[<>]=?|=) (?<constant>${CONSTANT})(?:${TYPE})?`,
  String.raw`= ANY \((?:${ARRAY}|(?<list>'(?:[^']|'')*')${TYPE})\)`,
].join('|');
/** One comparison of a column with constants, or else a piece of the logic between them. */
const PIECE = new RegExp(String.raw`\(${COLUMN} (?:${TEST})\)|(?<logic>[() ]|AND\b|OR\b|or\b|NOT\b)`, 'gy');

/** The value types that both databases sort alike. */
const ORDERED = /^(u?int\d+|decimal .*|date|timestamp)$/;
/** Postgres's types whose values are equal just when what is stored of them is. */
const EQUAL_AS_STORED = /^(text|character varying(\(\d+\))?|boolean|uuid)$/;

type Groups = Record<string, string | undefined>;

function unsure(): CopyNeeded {
  return new CopyNeeded('A partition changed whose rows cannot be picked out in ClickHouse.');
}

function unquote(text: string): string {
  const [quote] = /^['"]/.exec(text) ?? [];
  return quote === undefined ? text : text.slice(1, -1).replaceAll(quote + quote, quote);
}

function constantsIn({ constant, items, list }: Groups): (string | null)[] {
  if (constant !== undefined) return [unquote(constant)];
  if (list !== undefined) return parseListText(unquote(list)) ?? [null];
  return [...(items ?? '').matchAll(new RegExp(`(${CONSTANT})(?:${TYPE})?`, 'g'))].map(([, text = '']) =>
    unquote(text),
  );
}

function translateTest(shape: TableShape, layout: Layout, groups: Groups): string {
  const { plain, cast, nullness, operator = '=' } = groups;
  const source = shape.columns.find(({ name }) => name === unquote(plain ?? cast ?? ''));
  const column = source && columnAt(layout, source.attnum);
  if (!column || column.isList || source.type.kind !== 'builtin') throw unsure();
  const name = quoteName(column.name);
  if (nullness !== undefined) return `(${name} IS ${nullness})`;

  const isExact = ORDERED.test(column.type) || (operator === '=' && EQUAL_AS_STORED.test(source.type.sql));
  if (!isExact || (cast !== undefined && column.type !== 'text')) throw unsure();
  const type = valueTypeNamed(column.type);
  const isBoolean = source.type.sql === 'boolean';
  const tests = constantsIn(groups).map((constant) => {
    if (constant === null) throw unsure();
    const text = isBoolean ? constant.slice(0, 1) : constant;
    try {
      type.write(text, new BinaryBuffer());
    } catch (error) {
      throw error instanceof Unfit ? unsure() : error;
    }
    return `${name} ${operator} ${type.literal(text)}`;
  });
  return `(${tests.join(' OR ')})`;
}

/** Restates partitions' constraints, as Postgres prints them, for ClickHouse. Throws CopyNeeded for any it is unsure of. */
export function translateBounds(shape: TableShape, layout: Layout, condition: string): string {
  let [translated, length] = ['', 0];
  for (const { 0: piece, groups = {} } of condition.matchAll(PIECE)) {
    translated += (groups as Groups).logic ?? translateTest(shape, layout, groups);
    length += piece.length;
  }
  if (length < condition.length) throw unsure();
  return translated;
}
