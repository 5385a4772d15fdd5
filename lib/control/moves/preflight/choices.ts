import { schemaPrefixOf } from '@/lib/model/pipelines/destinations-api';
import { isInInitialSync } from '@/lib/model/pipelines/settings';
import { isSameRules, saysNothing } from '@/lib/model/rules/compare-rules';
import type { Check } from '@/lib/model/sources/api';
import { listNames, listTables } from '@/lib/model/tables/table-list';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';
import type { Candidate } from '../../pipelines/preflight/examine';

/** What a reporting copy may choose and a move may not. It asks no database, so every edit can be held to it. */
export function checkMoveChoices(
  { purpose, destination, rules, settings: { initialSync } }: Candidate,
  published: TableName[] = [],
): Check[] {
  if (purpose !== 'move') return [];
  const ruled = [
    ...Object.keys(rules.schemas ?? {}).map((schema) => `the schema ${schema}`),
    ...(rules.tables ?? []).filter((rule) => !saysNothing(rule)).map(tableLabel),
  ];
  const uncopied = published.filter((table) => !isInInitialSync(initialSync, table));
  const checks: (Check | false)[] = [
    schemaPrefixOf(destination) !== '' && {
      code: 'move_schema_prefix',
      severity: 'blocking',
      message: "A move keeps every name, because the source's views and functions refer to them.",
      fix: 'Remove the schema prefix.',
    },
    !isSameRules(rules, {}) && {
      code: 'left_behind_rules',
      severity: 'blocking',
      message: `The rules for ${listNames(ruled) || 'new columns'} would make the new database differ from the old one, so a move cannot have them.`,
      fix: 'Remove the rules, or make a reporting copy instead.',
    },
    initialSync.mode !== 'all' && {
      code: 'left_behind_initial_sync',
      severity: 'blocking',
      message: `The present rows of ${listTables(uncopied) || 'tables'} outside the initial sync would be left behind.`,
      fix: 'Set Initial sync to all tables. To move a table without its rows, take it out of the publication.',
    },
  ];
  return checks.filter((check) => check !== false);
}
