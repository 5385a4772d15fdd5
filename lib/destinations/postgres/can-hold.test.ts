import { expect, test } from 'vitest';
import { canHold } from './can-hold';

const plain = { typeParts: [], isEnum: false };
const NAMED = {
  'enum a b': { type: { kind: 'other' }, typeParts: ['label 1 a', 'label 2 b'], isEnum: true },
  'enum b a long': { type: { kind: 'other' }, typeParts: ['label 7 b', 'label 8 a', 'label 9 long'], isEnum: true },
  composite: { ...plain, type: { kind: 'other' }, typeParts: ['fields 5 1,2'] },
  yen: { ...plain, type: { kind: 'builtin', sql: 'numeric(19,0)' }, moneyScale: 0 },
  citext: { ...plain, type: { kind: 'extension', extension: 'citext', name: 'citext', suffix: '' } },
  vector: { ...plain, type: { kind: 'extension', extension: 'vector', name: 'vector', suffix: '' } },
  'vector(3)': { ...plain, type: { kind: 'extension', extension: 'vector', name: 'vector', suffix: '(3)' } },
};
const typeOf = (name) => NAMED[name] ?? { ...plain, type: { kind: 'builtin', sql: name } };

// The first of each pair holds the second, and the second does not hold the first.
test.for([
  ['bigint', 'integer'],
  ['bigint[]', 'smallint[]'],
  ['numeric', 'bigint'],
  ['numeric(12,2)', 'integer'],
  ['numeric(12,3)', 'numeric(10,2)'],
  ['numeric', 'numeric(10,2)'],
  ['double precision', 'real'],
  ['text', 'character varying(10)'],
  ['character varying(11)', 'character varying(10)'],
  ['character varying(4)', 'character(4)'],
  ['text', 'integer[]'],
  ['timestamp with time zone', 'timestamp(3) with time zone'],
  ['timestamp without time zone', 'date'],
  ['interval', 'interval year to month'],
  ['json', 'jsonb'],
  ['bit varying', 'bit(3)'],
  ['enum b a long', 'enum a b'],
  ['character varying(4)', 'enum b a long'],
  ['text', 'composite'],
  ['citext', 'character varying(10)'],
  ['vector', 'vector(3)'],
  ['money', 'yen'],
  ['numeric', 'money'],
])('%s holds more than %s', ([wider, narrower]) => {
  const [a, b] = [typeOf(wider), typeOf(narrower)];
  expect([canHold(a, b), canHold(b, a), canHold(a, a), canHold(b, b)]).toEqual([true, false, true, true]);
});

test.for([
  ['timestamp with time zone', 'timestamp without time zone'],
  ['numeric(10,3)', 'numeric(10,2)'],
  ['double precision', 'bigint'],
  ['integer[]', 'integer'],
  ['bit(4)', 'bit(3)'],
  ['enum a b', 'composite'],
  ['character varying(3)', 'enum b a long'],
])('neither of %s and %s holds the other', ([first, second]) => {
  const [a, b] = [typeOf(first), typeOf(second)];
  expect([canHold(a, b), canHold(b, a)]).toEqual([false, false]);
});
