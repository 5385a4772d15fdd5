// What preflight has against a pipeline's rules. Only what is new in them is refused for naming nothing, since the source
// may have dropped or renamed what a saved rule names, and that must not stand in the way of the next edit.
import { unquote } from '../pasted-text';
import { definitionOf } from '../pipelines/destinations-api';
import type { Check } from '../sources/api';
import { listNames, listTables } from '../tables/table-list';
import { bareName, isSameTable, tableKey, tableLabel, type TableName } from '../tables/table-name';
import { keyColumns, type TableShape } from '../tables/table-shape';
import { erasesKeptRows } from './compare-rules';
import { historyName, placedName } from './delivered-shape';
import type { PlannedTable, RulesPlan } from './plan-rules';
import type { Rules, TableRule } from './rules';

const MOST_NAME_BYTES = 63;
const RESERVED_NAME = /^(_tailrace|pg_)/i;

export interface RuleFacts extends RulesPlan {
  saved: Rules;
  destination: { type: string };
  /** For each partition, the tables from its topmost ancestor down to itself. */
  lineages: (TableName & { oid: number })[][];
  /** If it has not, the destination holds nothing that an edit could lose. */
  hasRun: boolean;
}

export function refusal(code: string, message: string, fix: string, table?: TableName): Check {
  return { code, severity: 'blocking', message, fix, ...(table && { tables: [bareName(table)] }) };
}

const loosely = (name: string): string => unquote(name).replace(/["\s]/g, '').toLowerCase();

/** Advises the name that differs only in letter case, quotes or spaces, if there is one. */
function spellingAdvice(typed: string[], names: string[], otherwise: string): string {
  const wanted = typed.map(loosely);
  const alike = names.find((name) => wanted.includes(loosely(name)));
  return alike === undefined ? otherwise : `Write it exactly as ${alike}: letter case, quotes and spaces count.`;
}

export function missingColumn(column: string, table: TableName, shapes: TableShape[]): Check {
  const names = shapes.flatMap(({ columns }) => columns.map(({ name }) => name));
  const message = `The publication has no column "${column}" in ${tableLabel(table)}.`;
  const otherwise = names.length > 0 ? `Choose one that it has (${listNames(names)}).` : 'Publish the table first.';
  return refusal('rule_column_missing', message, spellingAdvice([column], names, otherwise), table);
}

function checkSchemas({ rules, saved, tables }: RuleFacts): Check[] {
  const published = [...new Set(tables.map(({ after }) => after.schema))];
  return Object.keys(rules.schemas ?? {})
    .filter((schema) => !published.includes(schema) && !Object.hasOwn(saved.schemas ?? {}, schema))
    .map((schema) =>
      refusal(
        'rule_schema_missing',
        `The rules rename the schema "${schema}", in which the publication has no table.`,
        spellingAdvice([schema], published, `Choose one that it has (${listNames(published)}).`),
      ),
    );
}

/** Partitions are published under their own names or under an ancestor's, and a rule for one is none for the other. */
function findUnmaskedKin(rule: TableRule, { lineages, tables, bindings }: RuleFacts): TableShape[] {
  const masked = Object.keys(rule.masks ?? {});
  if (masked.length === 0) return [];
  // The table may have been renamed since its rule was saved. So may a column, which then has no name to be found by.
  const oids = bindings.filter((binding) => isSameTable(binding, rule)).map(({ oid }) => oid);
  const lines = lineages.filter((line) => line.some((one) => isSameTable(one, rule) || oids.includes(one.oid)));
  const kin = new Set(lines.flat().map(tableKey));
  return tables
    .map(({ after }) => after)
    .filter((table) => kin.has(tableKey(table)))
    .filter(
      ({ columns }) =>
        columns.every(({ mask }) => !mask) || columns.some(({ name, mask }) => !mask && masked.includes(name)),
    );
}

function checkUnmatched(rule: TableRule, isNew: boolean, facts: RuleFacts): Check {
  const label = tableLabel(rule);
  const kin = findUnmaskedKin(rule, facts);
  if (kin.length > 0) {
    const message = `The rows of ${label} are published as ${listTables(kin)}, where its masks would not apply.`;
    const fix = 'Publish partitioned tables through their root, and give the masks to the tables that are published.';
    return refusal('rule_misses_partitions', message, fix, rule);
  }
  const message = `The rules name ${label}, which the publication does not have.`;
  const labels = facts.tables.map(({ after }) => tableLabel(after));
  const otherwise = 'Add the table to the publication, or take its rule away.';
  const fix = spellingAdvice([`${unquote(rule.schema)}.${unquote(rule.name)}`, rule.name], labels, otherwise);
  return { ...refusal('rule_table_missing', message, fix, rule), severity: isNew ? 'blocking' : 'warning' };
}

function checkListings(facts: RuleFacts): Check[] {
  const saved = new Map(facts.saved.tables?.map((rule) => [tableKey(rule), rule]));
  const matched = new Map<string, TableShape[]>();
  for (const { after } of facts.tables)
    for (const key of after.listedAs?.map(tableKey) ?? []) matched.set(key, [...(matched.get(key) ?? []), after]);
  return (facts.rules.tables ?? []).flatMap((rule) => {
    const [was, shapes = []] = [saved.get(tableKey(rule)), matched.get(tableKey(rule))];
    if (shapes.length === 0 && !was) return checkUnmatched(rule, true, facts);
    const added = new Set([
      ...Object.keys(rule.masks ?? {}).filter((name) => !Object.hasOwn(was?.masks ?? {}, name)),
      ...(rule.asText ?? []).filter((name) => !was?.asText?.includes(name)),
    ]);
    const missing = [...added].filter(
      (one) => !shapes.some(({ columns }) => columns.some(({ name, listedAs }) => one === name || one === listedAs)),
    );
    return [
      ...missing.map((column) => missingColumn(column, rule, shapes)),
      ...(shapes.length === 0 ? [checkUnmatched(rule, false, facts)] : []),
    ];
  });
}

/** What needs no look at the source. */
function checkWording({ rules: { tables = [], schemas = {} }, destination }: RuleFacts): Check[] {
  const { keepsNoRows, name: kind } = definitionOf(destination);
  const reserved = (name: string, table?: TableName): Check | false =>
    RESERVED_NAME.test(name) &&
    refusal(
      'rule_name_reserved',
      `The rules cannot give the name "${name}", as those that begin with _tailrace are Tailrace's own, and those with pg_ are Postgres's.`,
      'Choose another name.',
      table,
    );
  const last = new Map(tables.map((rule) => [tableKey(rule), rule]));
  const ofTable = (rule: TableRule): (Check | false | undefined)[] => [
    last.get(tableKey(rule)) !== rule &&
      refusal('rule_repeated', `The rules list ${tableLabel(rule)} twice.`, 'Make one rule of the two.', rule),
    rule.as && reserved(rule.as.schema, rule),
    rule.as && rule.as.name !== rule.name && reserved(rule.as.name, rule),
    keepsNoRows &&
      (rule.keep ?? 'current') !== 'current' &&
      refusal(
        'rule_keep_unsupported',
        `${tableLabel(rule)} cannot keep deleted rows or history, as a ${kind.toLowerCase()} keeps no rows.`,
        'Take keep out of its rule. The receiver is sent every change, deletes too.',
        rule,
      ),
  ];
  return [...Object.values(schemas).map((name) => reserved(name)), ...tables.flatMap(ofTable)].filter(
    (check) => typeof check === 'object',
  );
}

function checkTable({ before, after }: PlannedTable, { destination }: RuleFacts): Check[] {
  const { problem } = after;
  if (problem) {
    const isOld = problem.message === before.problem?.message;
    const code = after.as?.schema === '' ? 'rule_name_collision' : 'rule_not_applicable';
    const lead = `${tableLabel(after)} ${isOld ? 'will be in Error' : 'cannot be delivered under these rules'}.`;
    return [
      { ...refusal(code, `${lead} ${problem.message}`, problem.fix, after), ...(isOld && { severity: 'warning' }) },
    ];
  }
  if (!(after.as ?? after.keep) || !definitionOf(destination).hasPostgresConnection) return [];
  const { name } = after.keep === 'history' ? historyName(after) : placedName(after);
  if (new TextEncoder().encode(name).length <= MOST_NAME_BYTES) return [];
  const message = `${tableLabel(after)} would need the name "${name}" at the destination, which is longer than the ${MOST_NAME_BYTES} bytes that Postgres allows.`;
  return [refusal('rule_name_too_long', message, 'Give it a shorter name.', after)];
}

function checkLosses(tables: PlannedTable[]): Check[] {
  const those = (
    test: (table: PlannedTable) => boolean,
    describe: (list: string) => Omit<Check, 'tables'>,
  ): Check[] => {
    const found = tables.filter(test).map(({ after }) => bareName(after));
    return found.length > 0 ? [{ ...describe(listTables(found)), tables: found }] : [];
  };
  const unhashesKey = ({ before, after }: PlannedTable): boolean =>
    before.keep !== undefined &&
    before.keep === after.keep &&
    keyColumns(before).some(({ mask }, index) => mask === 'hash' && !keyColumns(after)[index]?.mask);
  const releasesColumn = ({ before, after }: PlannedTable): boolean =>
    after.columns.some(({ isHeld, mask }, index) => before.columns[index]?.isHeld && !isHeld && !mask);
  return [
    ...those(unhashesKey, (list) => ({
      code: 'rule_key_stays_hashed',
      severity: 'blocking',
      message: `The hash cannot be taken off the key of ${list}, since the deleted rows or history there would no longer match the rows that they belong to.`,
      fix: 'Leave the mask, or replicate the table anew with another pipeline.',
    })),
    ...those(erasesKeptRows, (list) => ({
      code: 'rule_erases_kept_rows',
      severity: 'warning',
      message: `The deleted rows that are kept in ${list} will be erased, and the source no longer has them.`,
      fix: 'If they are still needed, copy them elsewhere first.',
    })),
    ...those(releasesColumn, (list) => ({
      code: 'rule_releases_columns',
      severity: 'warning',
      message: `The columns that are held back in ${list} will be delivered, as no rule holds them back any more.`,
      fix: 'Mask those that should not arrive.',
    })),
  ];
}

export function checkRules(facts: RuleFacts): Check[] {
  // A publication that is empty or could not be read has a check of its own.
  if (facts.tables.length === 0) return checkWording(facts);
  return [
    ...checkWording(facts),
    ...checkSchemas(facts),
    ...checkListings(facts),
    ...facts.tables.flatMap((table) => checkTable(table, facts)),
    ...(facts.hasRun ? checkLosses(facts.tables) : []),
  ];
}
