import { bareName, compareNames, compareTables, tableLabel, type TableName } from '../tables/table-name';
import type { RuleEffects } from './api';
import { isSamePlace } from './delivered-shape';
import type { PlannedTable } from './plan-rules';
import type { Rules, TableRule } from './rules';

const pairs = (record: Record<string, string> = {}): string[] =>
  Object.entries(record)
    .map((pair) => pair.join(': '))
    .sort(compareNames);

const unlessEmpty = (list: string[]): string[] | undefined => (list.length > 0 ? list : undefined);

/** Without what only spells out a default. */
function settingsOf({ as, masks, asText, keep }: TableRule): object {
  return {
    as: as && [as.schema, as.name],
    masks: unlessEmpty(pairs(masks)),
    asText: unlessEmpty([...new Set(asText)].sort(compareNames)),
    keep: keep === 'current' ? undefined : keep,
  };
}

export const saysNothing = (rule: TableRule): boolean => JSON.stringify(settingsOf(rule)) === '{}';

/**
 * Rules as the audit log and a plan compare them: table by table, in one order. Users' names are kept out of the last
 * part of a field's name, where `password` would be taken for a secret.
 */
export function ruleFields({ schemas, newColumns, tables = [] }: Rules): object {
  const described = [...tables]
    .sort(compareTables)
    .filter((rule) => !saysNothing(rule))
    .map((rule): [string, object] => [tableLabel(rule), { ...settingsOf(rule), as: rule.as && tableLabel(rule.as) }]);
  return {
    schemas: unlessEmpty(pairs(schemas)),
    newColumns: newColumns === 'include' ? undefined : newColumns,
    tables: Object.fromEntries(described),
  };
}

/** Order does not count, and nor does spelling out a default. */
export function isSameRules(a: Rules, b: Rules): boolean {
  const outline = ({ tables = [], ...rest }: Rules): string =>
    JSON.stringify([ruleFields(rest), tables.map((rule) => JSON.stringify([bareName(rule), settingsOf(rule)])).sort()]);
  return outline(a) === outline(b);
}

export const erasesKeptRows = ({ before, after }: PlannedTable): boolean =>
  before.keep === 'deleted' && after.keep !== 'deleted';

function needsCopy({ before, after }: PlannedTable): boolean {
  return (
    before.keep !== after.keep ||
    before.columns.some((was, index) => {
      const is = after.columns[index];
      return was.mask !== is?.mask || was.asText !== is?.asText || was.isHeld !== is?.isHeld;
    })
  );
}

export function listEffects(tables: PlannedTable[]): RuleEffects {
  const those = (test: (table: PlannedTable) => boolean): TableName[] =>
    tables.filter(test).map(({ after }) => bareName(after));
  return {
    copied: those(needsCopy),
    renamed: those(({ before, after }) => !isSamePlace(before, after)),
    erased: those(erasesKeptRows),
  };
}
