// Turns Postgres's text of a value into JSON. Nearly every JSON parser reads a number as a double, so a number that
// would not survive that is given as a string.
import type { ColumnShape } from '@/lib/model/tables/table-shape';
import { parseListText } from '@/lib/postgres/protocol/list-text';

export type ToJson = (text: string) => string;

const asString: ToJson = JSON.stringify;
const asIs: ToJson = (text) => text;
const asInteger: ToJson = (text) => (text.length < 16 || Number.isSafeInteger(Number(text)) ? text : `"${text}"`);
/** Postgres prints the shortest digits that give the same float back. JSON has no NaN or Infinity. */
const asFloat: ToJson = (text) => (Number.isFinite(Number(text)) ? text : `"${text}"`);

const significantDigits = (number: string): string =>
  /[1-9](\d*[1-9])?/.exec(number.replace(/\.|e.*/gi, ''))?.[0] ?? '';

/** A double may print a larger integer back and still not be it: 2 ** 60 prints as 1152921504606847000. */
function survivesDouble(number: string): boolean {
  const double = Number(number);
  if (/^-?\d+$/.test(number)) return Number.isSafeInteger(double);
  return significantDigits(number) === significantDigits(String(double)) && Number.isFinite(double);
}

/** A double holds any 15 digits, so only a longer number or one with an exponent can be at risk. */
const MAY_LOSE_DIGITS = /[\d.]{16}|\d[eE][+-]?\d+\s*([,\]}]|$)/;

/** A document is never parsed, which would round its numbers. Postgres has checked that it is JSON. */
function asDocument(text: string): string {
  if (!MAY_LOSE_DIGITS.test(text)) return text;
  let isInString = false;
  return text.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') isInString = !isInString;
    return isInString || token === '"' || survivesDouble(token) ? token : `"${token}"`;
  });
}

/** `numeric` is not here. It is always a string, so that an amount keeps its scale and never changes its type. */
const BY_TYPE: Record<string, ToJson> = {
  smallint: asIs,
  integer: asIs,
  oid: asIs,
  bigint: asInteger,
  real: asFloat,
  'double precision': asFloat,
  boolean: (text) => (text === 't' ? 'true' : 'false'),
  json: asDocument,
  jsonb: asDocument,
};

/** An array with several dimensions, or one that is not numbered from 1, stays Postgres's text. */
function listOf(element: ToJson): ToJson {
  return (text) => {
    const elements = parseListText(text);
    return elements ? `[${elements.map((one) => (one === null ? 'null' : element(one))).join()}]` : asString(text);
  };
}

export function toJsonFor({ type }: Pick<ColumnShape, 'type'>): ToJson {
  // Boxes are separated by semicolons, and an extension's type may have a separator of its own too.
  if (type.kind !== 'builtin' || type.sql === 'box[]') return asString;
  return type.sql.endsWith('[]') ? listOf(BY_TYPE[type.sql.slice(0, -2)] ?? asString) : (BY_TYPE[type.sql] ?? asString);
}
