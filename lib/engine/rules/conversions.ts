// A copy brings a new mask to the rows that the source still has. Those that only the destination has are rewritten there.
import { isDeepStrictEqual } from 'node:util';
import { strongerMask } from '@/lib/model/rules/history-shape';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { maskingOf, type Conversion } from '@/lib/postgres/published-values';

/** For two delivered shapes with the same columns. */
export function conversionsBetween(from: TableShape, to: TableShape): Map<number, Conversion> {
  return new Map(
    to.columns.flatMap((is): [number, Conversion][] => {
      const was = from.columns.find(({ attnum }) => attnum === is.attnum);
      if (was?.mask !== is.mask) return [[is.attnum, maskingOf(is)]];
      return isDeepStrictEqual(was?.type, is.type) ? [] : [[is.attnum, {}]];
    }),
  );
}

/** The stored shape with what `wanted` hides besides. What a mask has taken from a kept row cannot be given back. */
export function withNewMasks(stored: TableShape, wanted: TableShape): TableShape {
  const columns = stored.columns.map((was) => {
    const is = wanted.columns.find(({ attnum }) => attnum === was.attnum);
    if (!is || was.isHeld) return was;
    return { ...was, mask: strongerMask(was.mask, is.mask), asText: was.asText ?? is.asText, listedAs: is.listedAs };
  });
  return { ...stored, columns };
}
