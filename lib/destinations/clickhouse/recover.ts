import { CopyNeeded, DestinationDown } from '@/lib/engine/contract/destination';
import type { TablePlace } from '@/lib/engine/contract/records';
import { DiagnosedError } from '@/lib/model/failure';
import { findDamage } from './catalog';
import type { Context } from './context';
import { PassingTrouble } from './errors';
import { onlyAddsRows, publish, type Plan } from './publish';

function placeAfter(error: unknown): TablePlace {
  if (error instanceof CopyNeeded) return { kind: 'stale', reason: error.message, bySchemaChange: false };
  if (error instanceof PassingTrouble) throw new DestinationDown(error.details);
  if (error instanceof DestinationDown || !(error instanceof DiagnosedError)) throw error;
  const { diagnosis } = error;
  const hint = `${diagnosis.hint ?? ''} Then restart the table.`;
  const since = new Date().toISOString();
  return { kind: 'halted', failure: { ...diagnosis, hint, step: 'ingestion', since, attempts: 1, nextRetryAt: null } };
}

/**
 * Carries out a plan that an earlier opening committed. Where ClickHouse will not have it, the table has missed changes
 * that the source no longer keeps, and this returns the place that it has to take so that the others can go on.
 */
export async function recoverPlan(context: Context, plan: Plan, rows: Buffer): Promise<TablePlace | undefined> {
  try {
    const { base, layout } = plan;
    if (onlyAddsRows(plan)) {
      const damage = await findDamage(context.connection, base.name, base.uuid, layout);
      if (damage !== undefined) throw new CopyNeeded(damage);
    }
    await publish(context, plan, rows);
    return undefined;
  } catch (error) {
    return placeAfter(error);
  }
}
