import { callUrl } from '@/lib/host/outbound/call-url';
import { decryptSecret } from '@/lib/host/secrets';
import { thresholdsSchema, type Thresholds } from '@/lib/model/alerts/thresholds';
import { secret } from '@/lib/model/audit/field-changes';
import { formatDuration } from '@/lib/model/format';
import {
  changeAlertSettings,
  lockAlerts,
  readThresholds,
  selectAlertSettings,
  writeThresholds,
} from '@/lib/store/alerts/settings';
import type { Store } from '@/lib/store/store';
import { currentActor, recordChange, recordEdit } from '../audit/record-change';
import { malformed } from '../control-error';
import { sealUrl } from './seal-url';

export function currentThresholds(store: Store): Promise<Thresholds> {
  return readThresholds(store.db);
}

export function updateThresholds(store: Store, change: Partial<Thresholds>): Promise<Thresholds> {
  return store.transaction(async (tx) => {
    await lockAlerts(tx);
    const before = await readThresholds(tx);
    const merged = { ...before, ...change };
    const [issue] = thresholdsSchema.safeParse(merged).error?.issues ?? [];
    if (issue) throw malformed(issue.path.join('.'), `${issue.path.join('.')}: ${issue.message}`);
    await writeThresholds(tx, merged);
    await recordEdit(tx, { summary: 'Changed thresholds.', before, after: merged });
    return merged;
  });
}

/** A mute always ends, so that it cannot be forgotten. */
export async function muteAlerts(store: Store, minutes: number): Promise<void> {
  await store.transaction(async (tx) => {
    const known = await lockAlerts(tx);
    const mutedUntil = new Date(known.nowMs + minutes * 60_000);
    await changeAlertSettings(tx, { mutedUntil, mutedBy: currentActor() });
    await recordChange(tx, {
      summary: `Muted all alerts for ${formatDuration(minutes * 60_000)}.`,
      before: { mutedUntil: known.mute?.until },
      after: { mutedUntil },
    });
  });
}

export async function unmuteAlerts(store: Store): Promise<void> {
  await store.transaction(async (tx) => {
    const { mute } = await lockAlerts(tx);
    await changeAlertSettings(tx, { mutedUntil: null, mutedBy: null });
    await recordEdit(tx, { summary: 'Unmuted alerts.', before: { mutedUntil: mute?.until } });
  });
}

/** Checks come every five seconds, so this keeps the gap just inside a minute. */
const LEAST_GAP_MS = 52_000;

/** Null turns it off. */
export async function setHeartbeat(store: Store, url: string | null): Promise<void> {
  const heartbeatSecret = url === null ? null : await sealUrl(store, url);
  const fields = (sealed: string | null): object => ({ url: secret(sealed && decryptSecret(sealed, store.secretKey)) });
  await store.transaction(async (tx) => {
    const before = fields((await lockAlerts(tx)).heartbeatSecret);
    await changeAlertSettings(tx, {
      heartbeatSecret,
      heartbeatTriedAt: null,
      heartbeatSentAt: null,
      heartbeatError: null,
    });
    const summary = url === null ? 'Removed the heartbeat URL.' : 'Set the heartbeat URL.';
    await recordEdit(tx, { summary, before, after: fields(heartbeatSecret) });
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
