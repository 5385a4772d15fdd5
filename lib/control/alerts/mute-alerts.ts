import { changeAlertSettings, lockAlerts } from '@/lib/store/alerts/settings';
import type { Store } from '@/lib/store/store';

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
