// What a change of rules puts at stake, beyond the copies and renames that the server foretells.
import type { RuleEffects } from '@/lib/model/rules/api';
import type { AppliedRules, Keep } from '@/lib/model/rules/rules';
import { tableKey, type TableName } from '@/lib/model/tables/table-name';
import { maskOf } from './rule-labels';

export interface ChangedTable extends TableName {
  before: AppliedRules | null;
  after: AppliedRules | null;
}

export interface Stakes extends RuleEffects {
  /** Columns whose values begin to arrive in the clear, each after its table's name. */
  revealed: string[];
  /** Tables that already have the values which a new mask is to hide. */
  masked: TableName[];
  /** Those of them that keep rows which the source could never give back. */
  rewritten: TableName[];
  historyBegins: TableName[];
  historyEnds: TableName[];
  deletedKept: TableName[];
}

const keepOf = (rule: AppliedRules | null): Keep => rule?.keep ?? 'current';
const hiddenColumns = (rule: AppliedRules | null): string[] =>
  rule ? [...Object.keys(rule.masks), ...rule.heldColumns] : [];

export function findStakes(effects: RuleEffects, tables: ChangedTable[]): Stakes {
  const copied = new Set(effects.copied.map(tableKey));
  const masked = tables.filter(
    ({ before, after, ...table }) =>
      copied.has(tableKey(table)) &&
      Object.entries(after?.masks ?? {}).some(
        ([column, mask]) => mask !== maskOf(before, column) && !before?.heldColumns.includes(column),
      ),
  );
  const comeTo = (keep: Keep): TableName[] =>
    tables.filter(({ before, after }) => keepOf(after) === keep && keepOf(before) !== keep);
  return {
    ...effects,
    revealed: tables.flatMap(({ name, before, after }) =>
      hiddenColumns(before)
        .filter((column) => !hiddenColumns(after).includes(column))
        .map((column) => `${name}.${column}`),
    ),
    masked,
    rewritten: masked.filter(({ before, after }) => keepOf(before) !== 'current' && keepOf(after) === keepOf(before)),
    historyBegins: comeTo('history'),
    historyEnds: tables.filter(({ before, after }) => keepOf(before) === 'history' && keepOf(after) !== 'history'),
    deletedKept: comeTo('deleted'),
  };
}

/** Whether saving does what no later change of the rules can take back. */
export function isFinal({ erased, rewritten, revealed }: Stakes): boolean {
  return erased.length + rewritten.length + revealed.length > 0;
}
