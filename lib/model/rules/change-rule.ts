// Changes one table's rule, given the names that the table and its columns have now. A rule stays listed under the name
// that it has, so that it goes on applying to any new table of that name.
import type { Check } from '../sources/api';
import { bareName, isSameTable, tableLabel, type TableName } from '../tables/table-name';
import type { TableShape } from '../tables/table-shape';
import type { RuleChange } from './api';
import { missingColumn, refusal } from './check-rules';
import { saysNothing } from './compare-rules';
import type { RulesPlan } from './plan-rules';
import type { Rules, TableRule } from './rules';

function withChange(rule: TableRule, table: TableShape, change: RuleChange, isHome: boolean): TableRule {
  const listings = (changed: object = {}): string[] => [
    ...Object.keys(changed),
    ...table.columns.flatMap(({ name, listedAs }) =>
      // A former name that another column has taken is that column's too.
      Object.hasOwn(changed, name) && listedAs && !table.columns.some((other) => other.name === listedAs)
        ? listedAs
        : [],
    ),
  ];
  const [remasked, retyped] = [listings(change.masks), listings(change.asText)];
  const masks = [
    ...Object.entries(rule.masks ?? {}).filter(([name]) => !remasked.includes(name)),
    ...Object.entries(change.masks ?? {}).flatMap(([name, mask]) =>
      isHome && mask !== 'none' ? [[name, mask] as const] : [],
    ),
  ];
  const asText = [
    ...(rule.asText ?? []).filter((name) => !retyped.includes(name)),
    ...Object.entries(change.asText ?? {}).flatMap(([name, isText]) => (isHome && isText ? name : [])),
  ];
  const as = change.as === undefined ? rule.as : isHome && change.as;
  const keep = change.keep === undefined ? rule.keep : isHome && change.keep !== 'current' && change.keep;
  return {
    ...bareName(rule),
    ...(as && { as }),
    ...(masks.length > 0 && { masks: Object.fromEntries(masks) }),
    ...(asText.length > 0 && { asText }),
    ...(keep && { keep }),
  };
}

/** `table` is one of the plan's, as it is afterwards. */
export function changeRule({ rules, tables }: RulesPlan, table: TableShape, change: RuleChange): Rules {
  const isShared = (name: TableName): boolean =>
    tables.some(({ after }) => after !== table && after.listedAs?.some((other) => isSameTable(other, name)));
  const own = (table.listedAs ?? []).filter((name) => isSameTable(name, table) || !isShared(name));
  const [home = bareName(table)] = own;
  const changed = [...(rules.tables ?? []), ...(own.length === 0 ? [home] : [])].flatMap((rule) => {
    if (![home, ...own].some((name) => isSameTable(name, rule))) return rule;
    const next = withChange(rule, table, change, isSameTable(rule, home));
    return saysNothing(next) ? [] : next;
  });
  return { ...rules, tables: changed };
}

/** After a rename, one rule can cover two tables or columns. A change must then do what it says, and unmask nothing else. */
export function checkChange(from: RulesPlan, to: RulesPlan, table: TableShape, change: RuleChange): Check[] {
  const [masks, asText] = [new Map(Object.entries(change.masks ?? {})), new Map(Object.entries(change.asText ?? {}))];
  const unknown = [...masks.keys(), ...asText.keys()].filter((one) => !table.columns.some(({ name }) => name === one));
  if (unknown.length > 0) return unknown.map((column) => missingColumn(column, table, [table]));

  const isMisapplied = (is: TableShape, was: TableShape): boolean => {
    const isTarget = is.oid === table.oid;
    const keep = (isTarget ? change.keep : undefined) ?? was.keep;
    return (
      (keep !== undefined && keep !== (is.keep ?? 'current')) ||
      is.columns.some(({ name, mask = 'none', asText: isText }, index) => {
        const wanted = (isTarget ? masks.get(name) : undefined) ?? was.columns[index]?.mask ?? mask;
        return wanted !== mask || (isTarget && isText === true && asText.get(name) === false);
      })
    );
  };
  const misapplied = to.tables.find(({ after }, index) => isMisapplied(after, from.tables[index]?.after ?? after));
  if (!misapplied) return [];
  const message = `Since a rename on the source, the rule for ${tableLabel(table)} covers more than one table or column, and this cannot be changed for one of them alone.`;
  const fix = 'Edit all of the rules: list each table and column under its present name, and take the old one away.';
  return [refusal('rule_shared', message, fix, table)];
}
