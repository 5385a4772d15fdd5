import { parseListText } from '../protocol/list-text';

const TYPE = String.raw`(?:character varying|timestamp(?:\(\d\))? with(?:out)? time zone|[a-z]+)(?:\([\d,]+\))?`;
const NAME = String.raw`[a-z_][a-z0-9_]*|"(?:[^"]|"")+"`;
const QUOTED = String.raw`'(?:[^']|'')*'`;
const VALUE = String.raw`${QUOTED}|\d+(?:\.\d+)?|true|false`;
const CONSTANT = `(?:${VALUE})(?:::${TYPE})?`;
const TEST = [
  'IS (?<nullness>NULL|NOT NULL)',
  `(?<operator>[<>]=?|=) (?<one>${CONSTANT})`,
  String.raw`= ANY \(ARRAY\[(?<several>${CONSTANT}(?:, ${CONSTANT})*)\]\)`,
  // Postgres prints a long list as one constant.
  String.raw`= ANY \((?<list>${QUOTED})::(?<listType>${TYPE})\[\]\)`,
].join('|');
const COLUMN = String.raw`(?<plain>${NAME})|\((?<cast>${NAME})\)::text`;
/** One comparison of a column with constants, or else a piece of the logic between them. */
const PIECE = new RegExp(String.raw`\((?:${COLUMN}) (?:${TEST})\)|(?<logic>[() ]|(?:AND|OR|or|NOT)\b)`, 'gy');

/** One test of a column in a partition's constraint. */
export interface BoundTest {
  column: string;
  /** It is compared as text, as a `varchar` is. */
  isCast: boolean;
  /** `IS NULL` and `IS NOT NULL` have no constants. With several, `=` holds if it does for any. */
  operator: string;
  /** Postgres gives no type to a boolean or a plain number. */
  constants: { text: string; type: string | undefined }[];
}

function unquote(text: string): string {
  const [quote] = /^['"]/.exec(text) ?? [];
  return quote === undefined ? text : text.slice(1, -1).replaceAll(quote + quote, quote);
}

function readTest(groups: Record<string, string | undefined>): BoundTest | undefined {
  const { plain, cast, nullness, operator = '=', one, several, list, listType } = groups;
  const column = { column: unquote(plain ?? cast ?? ''), isCast: cast !== undefined };
  if (nullness !== undefined) return { ...column, operator: `IS ${nullness}`, constants: [] };
  if (list === undefined) {
    const found = [...(one ?? several ?? '').matchAll(new RegExp(`(${VALUE})(?:::(${TYPE}))?`, 'g'))];
    return { ...column, operator, constants: found.map(([, text = '', type]) => ({ text: unquote(text), type })) };
  }
  const texts = parseListText(unquote(list));
  if (!texts?.every((text) => text !== null)) return undefined;
  return { ...column, operator, constants: texts.map((text) => ({ text, type: listType })) };
}

/**
 * Restates partitions' constraints, as Postgres prints them, in another SQL. Undefined if they hold anything but tests
 * of columns against constants, or if `restateTest` is not sure that one of those would pick the same rows.
 */
export function restateBounds(
  condition: string,
  restateTest: (test: BoundTest) => string | undefined,
): string | undefined {
  let [restated, length] = ['', 0];
  for (const { 0: piece, groups = {} } of condition.matchAll(PIECE)) {
    const test = groups.logic === undefined ? readTest(groups) : undefined;
    const text = test ? restateTest(test) : groups.logic;
    if (text === undefined) return undefined;
    restated += text;
    length += piece.length;
  }
  return length === condition.length ? restated : undefined;
}
