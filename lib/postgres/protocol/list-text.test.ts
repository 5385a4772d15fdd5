import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseListText } from './list-text';

const awkward = fc.string({ unit: fc.constantFrom('{', '}', ',', '"', '\\', ' ', '\n', 'NULL', 'a') });
const print = (list: (string | null)[]) => {
  const element = (text: string) => (/^a+$/.test(text) ? text : `"${text.replace(/["\\]/g, '\\$&')}"`);
  return `{${list.map((text) => (text === null ? 'NULL' : element(text))).join(',')}}`;
};

test('reads back any list', () => {
  fc.assert(
    fc.property(fc.array(fc.option(awkward)), (list) => {
      expect(parseListText(print(list))).toEqual(list);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test.each(['{{1,2},{3,4}}', '{{"a"}}', '[0:1]={1,2}', '', '{', '{,}', '{a,}', '{"a}', '{"a"b}', '{"a\\"}'])(
  'does not take %j for a list',
  (text) => {
    expect(parseListText(text)).toBeUndefined();
  },
);

test('answers any text with a list that it can read again, or with nothing', () => {
  fc.assert(
    fc.property(awkward, (inside) => {
      const list = parseListText(`{${inside}}`);
      expect(list && parseListText(print(list))).toEqual(list);
    }),
    { seed: 2, numRuns: 3000 },
  );
});
