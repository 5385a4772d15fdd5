import { DEFAULT_THRESHOLDS, type Thresholds } from '@/lib/model/alerts/thresholds';
import { alertSettings } from '../schema/alerts';
import type { Queries } from '../store';

export async function readThresholds(db: Queries): Promise<Thresholds> {
  const [row] = await db.select({ thresholds: alertSettings.thresholds }).from(alertSettings);
  return { ...DEFAULT_THRESHOLDS, ...row?.thresholds };
}

/** One left at its default is not stored, so that it follows the default of a later release. */
export async function writeThresholds(db: Queries, thresholds: Thresholds): Promise<void> {
  const changed = Object.entries(thresholds).filter(
    ([name, value]) => value !== DEFAULT_THRESHOLDS[name as keyof Thresholds],
  );
  await db.update(alertSettings).set({ thresholds: Object.fromEntries(changed) });
}
