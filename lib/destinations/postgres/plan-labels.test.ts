import { expect, test } from 'vitest';
import { planLabels } from './plan-labels';

/** `1a 2b` stands for the labels a and b, with the OIDs 1 and 2. */
const labels = (text: string) => new Map(text.split(' ').map((one) => [Number(one[0]), one.slice(1)]));

test.for([
  [
    'adds in place',
    'b d',
    '1b 2d',
    '3a 1b 4c 2d 5e',
    ["add value 'a' before 'b'", "add value 'c' after 'b'", "add value 'e' after 'd'"],
  ],
  ['renames', 'a b', '1a 2b', '1x 2b', ["rename value 'a' to 'x'"]],
  ['gives a freed name to a new label', 'a', '1a', '1x 2a', ["rename value 'a' to 'x'", "add value 'a' after 'x'"]],
  ['repeats nothing', 'x a', '1a', '1x 2a', []],
  ['does not trade names back', 'b a', '1a 2b', '1b 2a', []],
  ['does not trade names in an enum of another order', 'c a b', '1a 2b 3c', '1b 2a 3c', []],
  ['leaves a label whose new name someone has added', 'a x', '1a', '1x 2y', ["add value 'y' after 'x'"]],
] as const)('%s', ([, stored, former, wanted, steps]) => {
  const question = { stored: stored.split(' '), former: labels(former), wanted: labels(wanted), mayAdd: () => true };
  expect(planLabels(question)).toEqual(steps);
});
