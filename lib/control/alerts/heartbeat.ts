import { decryptSecret } from '@/lib/host/secrets';
import { changeAlertSettings, lockAlerts, selectAlertSettings } from '@/lib/store/alerts/settings';
import type { Store } from '@/lib/store/store';
import { callUrl } from './call-url';
import { sealUrl } from './seal-url';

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
