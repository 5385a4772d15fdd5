import type { RulePreview } from '@/lib/model/rules/api';
import type { Rules } from '@/lib/model/rules/rules';
import { tableKey } from '@/lib/model/tables/table-name';

/** The form holds schema names as they are typed. One that is blank, or the schema's own, is no rule. */
export function tidyRules({ schemas = {}, newColumns, tables = [] }: Rules): Rules {
  const renamed = Object.entries(schemas)
    .map(([schema, typed]) => [schema, typed.trim()] as const)
    .filter(([schema, name]) => name !== '' && name !== schema);
  return {
    ...(renamed.length > 0 && { schemas: Object.fromEntries(renamed) }),
    ...(newColumns === 'hold' && { newColumns }),
    ...(tables.length > 0 && { tables }),
  };
}

/** A mask that someone has chosen outweighs a suggestion. */
export function withSuggestions(rules: Rules, suggestions: RulePreview['suggestions']): Rules {
  const tables = new Map(rules.tables?.map((rule) => [tableKey(rule), rule]));
  for (const { schema, name, masks } of suggestions) {
    const rule = tables.get(tableKey({ schema, name }));
    tables.set(tableKey({ schema, name }), { schema, name, ...rule, masks: { ...masks, ...rule?.masks } });
  }
  return { ...rules, tables: [...tables.values()] };
}
