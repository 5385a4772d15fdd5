import type { RulesPlan } from '@/lib/model/rules/plan-rules';
import type { RetentionAdvice } from '@/lib/model/sources/api';
import type { WalBudgetPlan } from '@/lib/model/wal-budget/api';
import { autoFigure, decideBudget } from '@/lib/model/wal-budget/figure';
import { findObstacles } from '@/lib/model/wal-budget/obstacles';
import type { Store } from '@/lib/store/store';
import { selectStartedEmpty } from '@/lib/store/wal-budget/tables';
import type { Candidate } from './examine';
import type { SourceInspection } from './inspect-source';

/** The WAL budget that the candidate would have, by the rules that a runner goes by. */
export async function planBudget(
  store: Store,
  { destination, settings, current }: Candidate,
  { databaseBytes, operations }: SourceInspection,
  { tables }: RulesPlan,
  retention: RetentionAdvice | null,
): Promise<WalBudgetPlan> {
  const startedEmpty = current && (await selectStartedEmpty(store.db, current.id));
  const known = tables.map(({ after }) => ({ ...after, startedEmpty: startedEmpty?.has(after.oid) }));
  const obstacles = findObstacles({ destination, settings, operations, tables: known });
  const figure = retention && databaseBytes !== null && autoFigure(databaseBytes, retention.recommendedBytes);
  const measured = figure ? { ...figure, obstacles } : null;
  const sourceLimit = retention?.currentBytes ?? null;
  const chosen = decideBudget(settings.maxWalBytes, sourceLimit, measured);
  return { chosen, auto: decideBudget('auto', sourceLimit, measured), needsFigure: chosen.obstacles.length > 0 };
}
