import type { Rules, TableRule } from '@/lib/model/rules/rules';
import { TABLE_NAMES } from './source-model';

/** A value of `body` in the random histories. Once that column is masked, it must never be seen at the destination. */
export const CLEAR_VALUE = 'small';

/**
 * Rules for every name that a table can have, so that tables also pass from one rule to another. `body` always has a mask.
 * Whether keys are hashed is the same throughout a history, as a hash cannot be taken off the key of a row that is kept.
 */
export function drawRules(pick: number, hashesKeys: boolean): Rules {
  let state = pick + 1;
  const choose = <Value>(...values: Value[]) =>
    values[((state = (state * 48_271) % 2_147_483_647) >> 4) % values.length]!;
  const tables = TABLE_NAMES.map((name): TableRule => ({
    schema: 'public',
    name,
    as: choose(undefined, undefined, { schema: 'public', name: `${name}_as` }),
    masks: {
      body: choose('hash', 'hash', 'redact', 'null'),
      ...choose({}, { a: 'hash' }, { b: 'redact', c: 'hash' }),
      ...(hashesKeys && { id: 'hash' }),
    },
    asText: choose([], [], ['n']),
    keep: choose('current', 'deleted', 'history', 'history'),
  }));
  return { tables };
}
