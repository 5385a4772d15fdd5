import { randomBytes } from 'node:crypto';
import { and, eq, isNotNull, sql } from 'drizzle-orm';
import type { Assignment } from '@/lib/engine/contract/assignment';
import { decryptSecret, encryptSecret } from '@/lib/host/secrets';
import { describeRules } from '@/lib/model/rules/apply-rules';
import type { KnownRules, RulesPlan } from '@/lib/model/rules/plan-rules';
import type { AppliedRules, Rules } from '@/lib/model/rules/rules';
import { pipelineTables } from '../schema/observed';
import { pipelineRules } from '../schema/wanted';
import type { Queries, Store } from '../store';
import { tallyTables } from '../tables/tallies';

export interface StoredRules extends KnownRules {
  /** Raised by each save. Zero for a pipeline that has never had rules. */
  revision: number;
}

export const NO_RULES: StoredRules = { rules: {}, bindings: [], reported: [], revision: 0 };

export async function selectRules(db: Queries, pipelineId: string): Promise<Rules> {
  const { rules } = pipelineRules;
  const [row] = await db.select({ rules }).from(pipelineRules).where(eq(pipelineRules.pipelineId, pipelineId));
  return row?.rules ?? {};
}

export function selectRuledTables(db: Queries, pipelineId: string): Promise<KnownRules['reported']> {
  const { oid, schema, name, rules } = pipelineTables;
  return db
    .select({ oid, schema, name, rules: sql<AppliedRules>`${rules}` })
    .from(pipelineTables)
    .where(and(eq(pipelineTables.pipelineId, pipelineId), isNotNull(rules)));
}

export async function readStoredRules(db: Queries, pipelineId: string): Promise<StoredRules> {
  const [row] = await db.select().from(pipelineRules).where(eq(pipelineRules.pipelineId, pipelineId));
  if (!row) return NO_RULES;
  const { rules, bindings, revision } = row;
  return { rules, bindings, revision, reported: await selectRuledTables(db, pipelineId) };
}

export async function readAssignedRules(
  store: Store,
  tx: Queries,
  pipelineId: string,
): Promise<Pick<Assignment, 'rules' | 'maskKey'>> {
  const [row] = await tx.select().from(pipelineRules).where(eq(pipelineRules.pipelineId, pipelineId));
  if (!row) return {};
  return { rules: { rules: row.rules, bindings: row.bindings }, maskKey: decryptSecret(row.maskKey, store.secretKey) };
}

/** Shows the tables under a plan's rules before any process has reported them so. Needs the pipeline's lock. */
export async function showTablesUnder(tx: Queries, pipelineId: string, { tables }: RulesPlan): Promise<void> {
  const rows = tables.map(({ after }) => ({ oid: after.oid, rules: describeRules(after) }));
  await tx.execute(sql`
    update ${pipelineTables} known set rules = planned.rules
    from jsonb_to_recordset(${JSON.stringify(rows)}) planned (oid bigint, rules jsonb)
    where known.pipeline_id = ${pipelineId} and known.oid = planned.oid and known.rules is distinct from planned.rules`);
  await tallyTables(tx, pipelineId);
}

/**
 * Returns false, having saved nothing, if the rules were saved since `revision` was read. The mask key is made with the
 * first rules and outlives them, so that a value's hash never changes. Needs the pipeline's lock.
 */
export async function writeRules(
  store: Store,
  tx: Queries,
  pipelineId: string,
  plan: RulesPlan,
  revision: number,
): Promise<boolean> {
  const set = { rules: plan.rules, bindings: plan.bindings, revision: revision + 1 };
  const written = await tx
    .insert(pipelineRules)
    .values({ pipelineId, ...set, maskKey: encryptSecret(randomBytes(32).toString('hex'), store.secretKey) })
    .onConflictDoUpdate({ target: pipelineRules.pipelineId, set, setWhere: eq(pipelineRules.revision, revision) })
    .returning({ revision: pipelineRules.revision });
  if (written.length > 0) await showTablesUnder(tx, pipelineId, plan);
  return written.length > 0;
}
