import fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildTuple } from './tuple';
import { tupleKey } from './tuple-key';

const value = fc.oneof(
  fc.string({ unit: fc.constantFrom('0', '1', '-', '.', ':', '/', ' ', 'e'), maxLength: 3 }),
  fc.constantFrom('999999999999999', '9007199254740992', '9007199254740993'),
);

test.each([1, 2])('keys of %i columns are alike only when their texts are', (count) => {
  const keys = fc.array(fc.array(value, { minLength: count, maxLength: count }), { size: 'large' });
  const property = fc.property(keys, (texts) => {
    const found = texts.map((key, index) =>
      tupleKey(buildTuple([`${index}`, ...key]), [false, ...key.map(() => true)]),
    );
    expect(new Set(found).size).toBe(new Set(texts.map((key) => JSON.stringify(key))).size);
  });
  fc.assert(property, { seed: 1, numRuns: 5 });
});
