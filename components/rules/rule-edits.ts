import type { RuleChange } from '@/lib/model/rules/api';
import type { AppliedRules, Keep, Mask } from '@/lib/model/rules/rules';
import { isSameTable, type TableName } from '@/lib/model/tables/table-name';
import { maskOf, treatmentOf, type Treatment } from './rule-labels';

/** What the editor holds. A part of the name that is blank stands for the usual one. */
export interface RuleEdits {
  as: TableName;
  keep: Keep;
  /** Only the columns that have been touched. */
  columns: Map<string, Treatment>;
}

/** `usual` is the table's name at the destination if it had no rule. */
export function startEdits(rule: AppliedRules | null, usual: TableName): RuleEdits {
  const { schema, name } = rule?.as ?? usual;
  return {
    as: { schema: schema === usual.schema ? '' : schema, name: name === usual.name ? '' : name },
    keep: rule?.keep ?? 'current',
    columns: new Map(),
  };
}

/** Has only what differs, so that a colleague's change to the rest of the rule stays. */
export function ruleChange(edits: RuleEdits, rule: AppliedRules | null, usual: TableName): RuleChange {
  const named = ({ schema, name }: TableName): TableName => ({
    schema: schema.trim() || usual.schema,
    name: name.trim() || usual.name,
  });
  const as = named(edits.as);
  const changed = [...edits.columns].filter(([column, treatment]) => treatment !== treatmentOf(rule, column));
  const masks = changed.flatMap(([column, treatment]): [string, Mask | 'none'][] => {
    if (treatment !== 'plain' && treatment !== 'text') return [[column, treatment]];
    return maskOf(rule, column) ? [[column, 'none']] : [];
  });
  const asText = changed
    .filter(([column, treatment]) => treatment === 'text' || treatmentOf(rule, column) === 'text')
    .map(([column, treatment]) => [column, treatment === 'text'] as const);
  return {
    ...(!isSameTable(as, named(startEdits(rule, usual).as)) && { as: isSameTable(as, usual) ? null : as }),
    ...(masks.length > 0 && { masks: Object.fromEntries(masks) }),
    ...(asText.length > 0 && { asText: Object.fromEntries(asText) }),
    ...(edits.keep !== (rule?.keep ?? 'current') && { keep: edits.keep }),
  };
}
