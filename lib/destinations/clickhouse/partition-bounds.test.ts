import { expect, test } from 'vitest';
import { CopyNeeded } from '@/lib/engine/contract/errors';
import { typedShape } from '@/lib/testing/typed-shape';
import { layTableOut } from './layout';
import { translateBounds } from './partition-bounds';

const shape = typedShape({
  id: 'bigint',
  'Day "of"': 'date',
  region: 'character varying(9)',
  done: 'boolean',
  amount: 'numeric',
  code: 'uuid',
  padded: 'character(3)',
});
const translate = (condition: string) => translateBounds(shape, layTableOut(shape), condition);

test.each([
  ["((id IS NOT NULL) AND (id >= '-5'::bigint))", "((`id` IS NOT NULL) AND (`id` >= CAST('-5' AS Int64)))"],
  [
    `("Day ""of""" < '2024-01-01'::date) or (id = 7)`,
    "(`Day \"of\"` < (toDate32('1970-01-01') + 19723)) or (`id` = CAST('7' AS Int64))",
  ],
  [
    "(NOT ((region)::text = ANY (ARRAY['a''b'::character varying(9), ', '::character varying(9)])))",
    "(NOT (`region` = unhex('612762') OR `region` = unhex('2c20')))",
  ],
  ["(id = ANY ('{1,2}'::bigint[]))", "(`id` = CAST('1' AS Int64) OR `id` = CAST('2' AS Int64))"],
  ['(done = true)', "(`done` = CAST('t' AS Bool))"],
])('restates %s', (condition, expected) => {
  expect(translate(condition)).toBe(expected);
});

test.each([
  "(amount < '5'::numeric)",
  "(code < '00112233-4455-6677-8899-aabbccddeeff'::uuid)",
  "((region)::text < 'm'::text)",
  "(padded = 'a'::bpchar)",
  `("Day ""of""" < 'infinity'::date)`,
  '(absent = 1)',
  '(id + 1 = 2)',
  '(id = 1) AND lower(region)',
])('asks for a copy rather than guess at %s', (condition) => {
  expect(() => translate(condition)).toThrow(CopyNeeded);
});
