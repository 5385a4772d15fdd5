'use client';

import { Pencil, Sparkles, X } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import { PagedList } from '@/components/rules/paged-list';
import { RuleTags } from '@/components/rules/rule-tags';
import { TableLabel } from '@/components/status/table-label';
import { Tag } from '@/components/ui/badge';
import { Button, IconButton } from '@/components/ui/button';
import { ChoiceGroup } from '@/components/ui/field';
import { Segmented } from '@/components/ui/radio-group';
import { formatCount, formatCountOf } from '@/lib/model/format';
import type { RulePreview } from '@/lib/model/rules/api';
import type { AppliedRules, Rules, TableRule } from '@/lib/model/rules/rules';
import { listNames } from '@/lib/model/tables/table-list';
import { compareTables, tableKey, tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { withSuggestions } from './rules-values';

const TABLES_PER_PAGE = 8;

interface Listed {
  table: TableName;
  isPublished: boolean;
  rule: AppliedRules | TableRule | undefined;
  /** The names under which the draft lists its rule. After a rename on the source they are not its own. */
  listedAs: TableName[];
  /** Columns. */
  suggested: string[];
}

/** A rule that fits no published table comes first, since it may have to be removed. */
function listTables(published: TableName[], rules: Rules, preview: RulePreview): Listed[] {
  const withRules = preview.ruled.filter((table) => table.rules.listedAs.length > 0);
  const ruled = new Map(withRules.map((table) => [tableKey(table), table.rules]));
  const suggested = new Map(preview.suggestions.map((table) => [tableKey(table), Object.keys(table.masks)]));
  const fitting = new Set([...published, ...preview.ruled.flatMap((table) => table.rules.listedAs)].map(tableKey));
  const strays = rules.tables?.filter((rule) => !fitting.has(tableKey(rule))) ?? [];
  return [
    ...strays.map((rule) => ({ table: rule, isPublished: false, rule, listedAs: [rule], suggested: [] })),
    ...published.map((table) => {
      const rule = ruled.get(tableKey(table));
      const listedAs = rule?.listedAs ?? [];
      return { table, isPublished: true, rule, listedAs, suggested: suggested.get(tableKey(table)) ?? [] };
    }),
  ];
}

export function countSuggestions({ suggestions }: RulePreview): number {
  return suggestions.reduce((sum, { masks }) => sum + Object.keys(masks).length, 0);
}

interface TableRuleListProps {
  published: TableName[];
  rules: Rules;
  preview: RulePreview;
  /** In a pipeline that has run, each new mask costs a copy, so they are chosen table by table. */
  offersAllMasks: boolean;
  onChange: (rules: Rules) => void;
  onEdit: (table: TableName) => void;
}

export function TableRuleList(props: TableRuleListProps): ReactNode {
  const { published, rules, preview, offersAllMasks, onChange, onEdit } = props;
  const [filter, setFilter] = useState<'all' | 'ruled' | 'suggested'>('all');
  const sorted = useMemo(() => published.toSorted(compareTables), [published]);
  const all = listTables(sorted, rules, preview);
  const lists = {
    all,
    ruled: all.filter(({ rule }) => rule),
    suggested: all.filter(({ suggested }) => suggested.length > 0),
  };
  function remove({ listedAs }: Listed): void {
    const keys = listedAs.map(tableKey);
    onChange({ ...rules, tables: rules.tables?.filter((rule) => !keys.includes(tableKey(rule))) });
  }
  return (
    <ChoiceGroup
      title="Tables"
      description="Give any table another name or masks. Suggestions go by column names alone, so they can miss some."
      action={
        offersAllMasks &&
        lists.suggested.length > 0 && (
          <Button size="sm" icon={<Sparkles />} onClick={() => onChange(withSuggestions(rules, preview.suggestions))}>
            Use {formatCountOf(countSuggestions(preview), 'suggested mask')}
          </Button>
        )
      }
    >
      <PagedList
        noun="tables"
        items={lists[filter]}
        nameOf={({ table }) => tableLabel(table)}
        pageSize={TABLES_PER_PAGE}
        controls={
          <Segmented
            label="Tables to show"
            className="max-w-full overflow-x-auto"
            value={filter}
            onValueChange={setFilter}
            options={[
              { value: 'all', label: 'All' },
              { value: 'ruled', label: `With rules (${formatCount(lists.ruled.length)})` },
              { value: 'suggested', label: `Suggested (${formatCount(lists.suggested.length)})` },
            ]}
          />
        }
      >
        {(shown) => (
          <ul aria-label="Tables and their rules" className="divide-y">
            {shown.map((listed) => {
              const { table, isPublished, rule, suggested } = listed;
              return (
                <li key={tableKey(table)} className="flex items-center gap-1 py-1.5 pr-1.5 pl-3">
                  <div className="flex min-w-0 flex-1 flex-wrap items-center gap-x-2 gap-y-1">
                    <TableLabel table={table} />
                    {!isPublished && <Tag>Not in the publication</Tag>}
                    {rule && <RuleTags rule={rule} />}
                    {suggested.length > 0 && (
                      <span className="text-faint text-xs wrap-anywhere">Could mask {listNames(suggested)}</span>
                    )}
                  </div>
                  {rule && (
                    <IconButton
                      label={`Remove the rule of ${tableLabel(table)}`}
                      tooltip="Remove rule"
                      size="sm"
                      icon={<X />}
                      onClick={() => remove(listed)}
                    />
                  )}
                  {isPublished && (
                    <IconButton
                      label={`Edit the rule of ${tableLabel(table)}`}
                      tooltip="Edit rule"
                      size="sm"
                      icon={<Pencil />}
                      onClick={() => onEdit(table)}
                    />
                  )}
                </li>
              );
            })}
          </ul>
        )}
      </PagedList>
    </ChoiceGroup>
  );
}
