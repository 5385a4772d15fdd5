import type { AcceptColumnsRequest, ChangeTableRuleRequest, SavedTableRule } from '@/lib/model/rules/api';
import { describeRules } from '@/lib/model/rules/apply-rules';
import { changeRule, checkChange } from '@/lib/model/rules/change-rule';
import { missingColumn } from '@/lib/model/rules/check-rules';
import { planRules, type RulesPlan } from '@/lib/model/rules/plan-rules';
import type { Rules } from '@/lib/model/rules/rules';
import { listNames } from '@/lib/model/tables/table-list';
import { isSameTable, tableLabel, type TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { findPipeline, wantNewProcess } from '@/lib/store/pipelines/pipelines';
import { readStoredRules, selectRules, type StoredRules } from '@/lib/store/rules/rules';
import type { Store } from '@/lib/store/store';
import { findTable } from '@/lib/store/tables/tables';
import { nothingChanged, recordPipelineChange } from '../audit/record-change';
import { ControlError, found, refuseIfBlocked } from '../control-error';
import { editPipeline } from '../pipelines/update-pipeline';
import { withPipeline } from '../pipelines/with-pipeline';
import { onLatestRules, readRuledSource, saveRules, type RuledSource } from './examine-rules';

export async function readRules(store: Store, id: string): Promise<Rules> {
  found(await findPipeline(store.db, id), 'pipeline');
  return selectRules(store.db, id);
}

/**
 * A stopped pipeline has not heard of a rename, so its pages still call a table by the name that it lists. A table that
 * has the name on the source comes first, or a mask for it would go to the one that had the name before.
 */
export async function findPlanned(
  store: Store,
  pipelineId: string | undefined,
  { tables }: RulesPlan,
  name: TableName,
): Promise<TableShape> {
  const listed = pipelineId === undefined ? undefined : await findTable(store.db, pipelineId, name);
  const table =
    tables.find(({ after }) => isSameTable(after, name)) ?? tables.find(({ after }) => after.oid === listed?.oid);
  if (table) return table.after;
  const message = `The publication does not have ${tableLabel(name)}.`;
  throw new ControlError(404, { code: 'table_not_found', message, hint: 'Check the spelling and the letter case.' });
}

interface Present {
  saved: StoredRules;
  source: RuledSource;
  plan: RulesPlan;
  table: TableShape;
}

async function readPresent(store: Store, id: string, name: TableName): Promise<Present> {
  const { sourceId, publication } = found(await findPipeline(store.db, id), 'pipeline');
  const source = await readRuledSource(store, sourceId, publication);
  const saved = await readStoredRules(store.db, id);
  const plan = planRules(saved, saved.rules, source);
  return { saved, source, plan, table: await findPlanned(store, id, plan, name) };
}

function rulesOf({ tables }: RulesPlan, { oid }: TableShape): SavedTableRule['rules'] {
  const table = tables.find(({ after }) => after.oid === oid);
  return (table && describeRules(table.after)) ?? null;
}

export function changeTableRule(store: Store, id: string, request: ChangeTableRuleRequest): Promise<SavedTableRule> {
  const { schema, name, replaceExistingTables, ...change } = request;
  return onLatestRules(async () => {
    const { saved, source, plan, table } = await readPresent(store, id, { schema, name });
    const rules = changeRule(plan, table, change);
    const changed = planRules(saved, rules, source);
    refuseIfBlocked(checkChange(plan, changed, table, change));
    const checks = await editPipeline(store, id, { rules, replaceExistingTables }, saved);
    return { rules: rulesOf(changed, table), checks };
  });
}

/** A column that is delivered already is passed over, so a request that is sent twice does no harm. */
export function acceptColumns(store: Store, id: string, request: AcceptColumnsRequest): Promise<SavedTableRule> {
  return onLatestRules(async () => {
    const { saved, source, table } = await readPresent(store, id, request);
    const unknown = request.columns.filter((one) => !table.columns.some(({ name }) => name === one));
    refuseIfBlocked(unknown.map((column) => missingColumn(column, table, [table])));
    const columns = table.columns.filter(({ name, isHeld }) => isHeld && request.columns.includes(name));
    const plan = planRules(saved, saved.rules, source, { oid: table.oid, columns });
    const answer = { rules: rulesOf(plan, table), checks: [] };
    if (columns.length === 0) {
      nothingChanged();
      return answer;
    }
    await withPipeline(store, id, async (tx, pipeline) => {
      await saveRules(store, tx, id, { ...plan, saved });
      const restarts = pipeline.wanted === 'running';
      if (restarts) await wantNewProcess(tx, pipeline, 'restart');
      await recordPipelineChange(tx, pipeline, {
        kind: restarts ? 'restart' : 'change',
        summary: `Accepted ${listNames(columns.map(({ name }) => `"${name}"`))} of ${tableLabel(table)}.`,
        before: { heldColumns: describeRules(table)?.heldColumns },
        after: { heldColumns: answer.rules?.heldColumns ?? [] },
      });
    });
    return answer;
  });
}
