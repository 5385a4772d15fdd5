import { thresholdsSchema, type Thresholds } from '@/lib/model/alerts/thresholds';
import { lockAlerts } from '@/lib/store/alerts/settings';
import { readThresholds, writeThresholds } from '@/lib/store/alerts/thresholds';
import type { Store } from '@/lib/store/store';
import { malformed } from '../control-error';

export function currentThresholds(store: Store): Promise<Thresholds> {
  return readThresholds(store.db);
}

export function updateThresholds(store: Store, change: Partial<Thresholds>): Promise<Thresholds> {
  return store.transaction(async (tx) => {
    await lockAlerts(tx);
    const merged = { ...(await readThresholds(tx)), ...change };
    const [issue] = thresholdsSchema.safeParse(merged).error?.issues ?? [];
    if (issue) throw malformed(issue.path.join('.'), `${issue.path.join('.')}: ${issue.message}`);
    await writeThresholds(tx, merged);
    return merged;
  });
}
