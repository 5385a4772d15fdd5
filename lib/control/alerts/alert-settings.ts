import { callUrl } from '@/lib/host/outbound/call-url';
import { decryptSecret } from '@/lib/host/secrets';
import { thresholdsSchema, type Thresholds } from '@/lib/model/alerts/thresholds';
import {
  changeAlertSettings,
  lockAlerts,
  readThresholds,
  selectAlertSettings,
  writeThresholds,
} from '@/lib/store/alerts/settings';
import type { Store } from '@/lib/store/store';
import { malformed } from '../control-error';
import { sealUrl } from './seal-url';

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

/** A mute always ends, so that it cannot be forgotten. */
export async function muteAlerts(store: Store, actor: string, minutes: number): Promise<void> {
  await store.transaction(async (tx) => {
    const { nowMs } = await lockAlerts(tx);
    await changeAlertSettings(tx, { mutedUntil: new Date(nowMs + minutes * 60_000), mutedBy: actor });
  });
}

export async function unmuteAlerts(store: Store): Promise<void> {
  await changeAlertSettings(store.db, { mutedUntil: null, mutedBy: null });
}

/** Checks come every five seconds, so this keeps the gap just inside a minute. */
const LEAST_GAP_MS = 52_000;

/** Null turns it off. */
export async function setHeartbeat(store: Store, url: string | null): Promise<void> {
  await changeAlertSettings(store.db, {
    heartbeatSecret: url === null ? null : await sealUrl(store, url),
    heartbeatTriedAt: null,
    heartbeatSentAt: null,
    heartbeatError: null,
  });
}

/** Call after a check has succeeded. The heartbeat then stops whenever alerts would. */
export async function sendHeartbeatIfDue(store: Store): Promise<void> {
  const { heartbeatSecret, heartbeatTriedAt, nowMs } = await selectAlertSettings(store.db);
  if (heartbeatSecret === null || nowMs - (heartbeatTriedAt?.getTime() ?? 0) < LEAST_GAP_MS) return;
  const { error } = await callUrl(decryptSecret(heartbeatSecret, store.secretKey));
  await store.transaction(async (tx) => {
    if ((await lockAlerts(tx)).heartbeatSecret !== heartbeatSecret) return;
    const at = new Date(nowMs);
    await changeAlertSettings(tx, {
      heartbeatTriedAt: at,
      heartbeatError: error,
      ...(!error && { heartbeatSentAt: at }),
    });
  });
}
