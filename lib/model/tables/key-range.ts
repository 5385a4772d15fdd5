/**
 * How a key column is ordered, in a way that two databases cannot disagree on. `value` is the order of numbers, times
 * and UUIDs. `text` is the order of the UTF-8 bytes of the value as Postgres prints it, and so needs no collation.
 */
export type KeyOrder = 'value' | 'text';

export interface RangeTerm {
  attnum: number;
  order: KeyOrder;
}

/** The rows whose first key columns lie between two bounds. A bound has each term's value as Postgres prints it. */
export interface KeyRange {
  terms: RangeTerm[];
  /** Null in the first range. */
  after: string[] | null;
  /** Null in the last range. */
  upTo: string[] | null;
}

export const WHOLE_TABLE: KeyRange = { terms: [], after: null, upTo: null };

export interface RangeDialect {
  /** SQL for a stored value, in a form that has the term's order. */
  column: (term: RangeTerm) => string;
  /** SQL for a bound, in the same form. */
  literal: (term: RangeTerm, value: string) => string;
}

/** The range as an SQL condition. */
export function rangeCondition({ terms, after, upTo }: KeyRange, { column, literal }: RangeDialect): string {
  const compare = (bound: string[] | null, operator: string, leadingOperator: string): string[] => {
    if (!bound) return [];
    const [columns, literals] = [terms.map(column), terms.map((term, index) => literal(term, bound[index] ?? ''))];
    const whole = `(${columns.join(', ')}) ${operator} (${literals.join(', ')})`;
    // A column store skips blocks by a comparison of one column, but not by a comparison of rows.
    return terms.length > 1 ? [whole, `${columns[0] ?? ''} ${leadingOperator} ${literals[0] ?? ''}`] : [whole];
  };
  return [...compare(after, '>', '>='), ...compare(upTo, '<=', '<=')].join(' and ') || 'true';
}
