'use client';

import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useWatch, type Control } from 'react-hook-form';
import { Notice } from '@/components/ui/notice';
import { publicationsQuery } from '@/lib/client/publications';
import { formatBytes } from '@/lib/model/format';
import type { Settings } from '@/lib/model/pipelines/settings';
import type { Rules } from '@/lib/model/rules/rules';
import { tableKey } from '@/lib/model/tables/table-name';
import type { WalBudgetUse } from '@/lib/model/wal-budget/api';
import { autoFigure, raisedBudget } from '@/lib/model/wal-budget/figure';
import { findObstacles } from '@/lib/model/wal-budget/obstacles';
import { BudgetQuestion, useBudgetAnswer } from './budget-question';
import { initialSyncOf, pipelineChange, type EditedPipeline, type PipelineValues } from './pipeline-values';

const LEAST_AUTO_BYTES = autoFigure(0, 0).bytes;

/** A slot that is behind can lose its place as soon as a lower budget is applied. */
function AlreadyPast({ setting, now }: { setting?: Settings['maxWalBytes']; now: WalBudgetUse }): ReactNode {
  const isAuto = setting === 'auto' && now.sourceLimitBytes === 'unlimited';
  const bytes = isAuto ? LEAST_AUTO_BYTES : setting;
  if (typeof bytes !== 'number' || now.usedBytes === null || now.usedBytes <= bytes) return null;
  return (
    <Notice role="status" tone="warning" title={`A slot ${isAuto ? 'may be' : 'is'} past this WAL budget already`}>
      It retains {formatBytes(now.usedBytes)}.{' '}
      {isAuto ? 'If Auto comes to less, and the slot is not catching up' : 'Unless it is catching up'}, a runner drops
      it soon after you apply this, and its tables then need a repair.
    </Notice>
  );
}

const keepingRules = ({ tables = [] }: Rules): NonNullable<Rules['tables']> =>
  tables.filter(({ keep }) => keep && keep !== 'current');

interface EditBudget {
  notices: ReactNode;
  isUnanswered: boolean;
}

/**
 * Asks for a WAL budget where the edit would leave Auto unable to drop the slot. An edit of anything else is not held up,
 * since it may be an urgent one, such as a new password. `now` is the budget as it stands.
 */
export function useEditBudget(control: Control<PipelineValues>, stored: EditedPipeline, now: WalBudgetUse): EditBudget {
  const values = useWatch({ control }) as PipelineValues;
  const answer = useBudgetAnswer(control);
  const chosen = useQuery(publicationsQuery(stored.sourceId)).data?.find(({ name }) => name === values.publication);
  const { publication, settings } = pipelineChange(values, stored);
  const destination = { type: values.destinationType };
  const keeps = new Map(keepingRules(values.rules).map((rule) => [tableKey(rule), rule.keep]));
  const tables = chosen?.tables.map((table) => ({ ...table, keep: keeps.get(tableKey(table)) })) ?? [];
  const bearsOnAuto =
    keeps.size > keepingRules(stored.rules).length ||
    Boolean(publication ?? settings?.initialSync) ||
    destination.type !== stored.destination.type ||
    stored.settings.maxWalBytes !== 'auto';
  const obstacles =
    chosen && answer.replacesAuto && bearsOnAuto && typeof now.sourceLimitBytes !== 'number'
      ? findObstacles({ ...chosen, tables, destination, settings: { initialSync: initialSyncOf(values.initialSync) } })
      : [];
  const isUnanswered = obstacles.length > 0 && answer.isMissing;
  const suggestedBytes = Math.max(now.bytes ?? LEAST_AUTO_BYTES, raisedBudget(0, now.usedBytes ?? 0));
  const notices = (
    <>
      {obstacles.length > 0 && <BudgetQuestion answer={answer} obstacles={obstacles} suggestedBytes={suggestedBytes} />}
      {!isUnanswered && <AlreadyPast setting={settings?.maxWalBytes} now={now} />}
    </>
  );
  return { notices, isUnanswered };
}
