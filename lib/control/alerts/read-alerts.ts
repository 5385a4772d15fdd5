import { deliverySchema, type AlertStatus, type Delivery } from '@/lib/model/alerts/api';
import { worstFirst } from '@/lib/model/monitoring/advice/assessment';
import { selectAlerts } from '@/lib/store/alerts/alerts';
import { selectDeliveries } from '@/lib/store/alerts/deliveries';
import { selectAlertSettings } from '@/lib/store/alerts/settings';
import { selectSilences } from '@/lib/store/alerts/silences';
import type { Store } from '@/lib/store/store';
import { toAnswer } from '../to-answer';

/** Long enough for one runner to take over from another. */
const CHECKS_OVERDUE_MS = 45_000;
const RECENT_DELIVERIES = 50;

export async function readAlertStatus(store: Store): Promise<AlertStatus> {
  const [settings, tracked, silences] = await Promise.all([
    selectAlertSettings(store.db),
    selectAlerts(store.db),
    selectSilences(store.db),
  ]);
  const { mute, heartbeatSecret, heartbeatSentAt, heartbeatError, checkedAt, nowMs } = settings;
  const open = [...tracked.values()].flatMap(({ identity: { sourceId }, subject, firedAt, clearChecks, absence }) =>
    firedAt === null || absence === 'superseded'
      ? []
      : [{ ...subject, sourceId, firedAt, isClearing: clearChecks > 0, isUnconfirmed: absence === 'unconfirmed' }],
  );
  return {
    isChecking: checkedAt !== null && nowMs - checkedAt.getTime() < CHECKS_OVERDUE_MS,
    mute,
    silences,
    heartbeat: heartbeatSecret
      ? { lastSentAt: heartbeatSentAt?.toISOString() ?? null, lastError: heartbeatError }
      : null,
    open: worstFirst(open),
  };
}

export async function listDeliveries(store: Store): Promise<Delivery[]> {
  return (await selectDeliveries(store.db, RECENT_DELIVERIES)).map((row) => toAnswer(deliverySchema, row));
}
