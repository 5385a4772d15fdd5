'use client';

import { useState, type ReactNode } from 'react';
import { EffectList } from '@/components/actions/effects';
import { ReadFailure } from '@/components/notices/read-failure';
import { StakeEffects } from '@/components/rules/rule-effects';
import { findStakes, isFinal, type ChangedTable } from '@/components/rules/rule-stakes';
import { usePreview } from '@/components/rules/use-preview';
import { Checkbox } from '@/components/ui/checkbox';
import { Notice } from '@/components/ui/notice';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import type { RulePreview } from '@/lib/model/rules/api';
import { bareName, tableKey } from '@/lib/model/tables/table-name';
import { isElsewhere } from './destination-values';
import { initialSyncOf, type PipelineValues } from './pipeline-values';
import { draftTarget } from './rules-card';

const NO_EFFECTS = { copied: [], renamed: [], erased: [] };

function pairRules(before: RulePreview['ruled'], after: RulePreview['ruled']): ChangedTable[] {
  const pairs = new Map<string, ChangedTable>();
  for (const table of before) pairs.set(tableKey(table), { ...bareName(table), before: table.rules, after: null });
  for (const table of after) {
    const was = pairs.get(tableKey(table))?.before ?? null;
    pairs.set(tableKey(table), { ...bareName(table), before: was, after: table.rules });
  }
  return [...pairs.values()];
}

interface EditRuleEffects {
  notice: ReactNode;
  reasonToWait: string | null;
}

/**
 * Says what the form's rules would do, and asks for a tick where that is final. They are compared with the rules that
 * are stored now, so it also shows a mask that a colleague has added since the form was opened, and that would be lost.
 */
export function useEditRuleEffects(
  pipeline: PipelineSummary,
  values: PipelineValues,
  changesRules: boolean,
): EditRuleEffects {
  const request = { ...draftTarget(values, pipeline.id), limit: 0 };
  const before = usePreview({ ...request, rules: undefined }, changesRules);
  const after = usePreview(request, changesRules);
  const [ticked, setTicked] = useState<string>();
  if (!changesRules) return { notice: null, reasonToWait: null };
  const failed = [before.query, after.query].find(({ error }) => error);
  if (failed) return { notice: <ReadFailure query={failed} />, reasonToWait: 'The rules could not be checked.' };
  const checking = before.isCurrent && after.isCurrent ? null : 'The rules are still being checked.';
  if (!before.query.data || !after.query.data) return { notice: null, reasonToWait: checking };

  // A new destination has nothing yet that could be renamed, rewritten or erased.
  const effects = isElsewhere(values, pipeline.destination) ? NO_EFFECTS : after.query.data.effects;
  const stakes = findStakes(effects, pairRules(before.query.data.ruled, after.query.data.ruled));
  // A tick holds for the losses that stood beside it, and for no others.
  const question = JSON.stringify([stakes.erased, stakes.rewritten.map(bareName), stakes.revealed]);
  const settings = { ...pipeline.settings, initialSync: initialSyncOf(values.initialSync) };
  const notice = Object.values(stakes).flat().length > 0 && (
    <Notice role="status" tone={isFinal(stakes) ? 'warning' : 'neutral'} title="What the new rules will do">
      <div className="pt-1">
        <EffectList>
          <StakeEffects pipeline={{ ...pipeline, publication: values.publication, settings }} stakes={stakes} />
        </EffectList>
      </div>
      {isFinal(stakes) && (
        <Checkbox
          checked={ticked === question}
          onCheckedChange={(checked) => setTicked(checked ? question : undefined)}
          className="text-foreground pt-2"
          label={<span className="font-medium">I understand that this cannot be undone</span>}
        />
      )}
    </Notice>
  );
  const unconfirmed = isFinal(stakes) && ticked !== question ? 'Confirm what the new rules will do.' : null;
  return { notice, reasonToWait: checking ?? unconfirmed };
}
