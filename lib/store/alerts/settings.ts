import { getTableColumns, sql } from 'drizzle-orm';
import type { PgUpdateSetSource } from 'drizzle-orm/pg-core';
import type { AlertStatus } from '@/lib/model/alerts/api';
import { DEFAULT_THRESHOLDS, type Thresholds } from '@/lib/model/alerts/thresholds';
import { STORE_NOW_MS } from '../pipelines/pipelines';
import { alertSettings } from '../schema/alerts';
import type { Queries } from '../store';

export type AlertSettingsRow = typeof alertSettings.$inferSelect & {
  mute: AlertStatus['mute'];
  /** By the store's clock, on which all runners agree. */
  nowMs: number;
};

export const IS_MUTED = sql<boolean>`exists (select from ${alertSettings} where muted_until > now())`;

function required<Row>(row: Row | undefined): Row {
  if (!row) throw new Error('The state store has lost its alert settings. A restart makes them again.');
  return row;
}

export async function selectAlertSettings(db: Queries): Promise<AlertSettingsRow> {
  const [row] = await db
    .select({ ...getTableColumns(alertSettings), isMuted: IS_MUTED, nowMs: STORE_NOW_MS })
    .from(alertSettings);
  const { isMuted, ...settings } = required(row);
  const { mutedUntil, mutedBy } = settings;
  return {
    ...settings,
    mute:
      isMuted && mutedUntil && mutedBy ? { until: mutedUntil.toISOString(), by: mutedBy.name, actor: mutedBy } : null,
  };
}

/** Every transaction that changes alerts, channels or their settings begins here. So they take turns. */
export async function lockAlerts(tx: Queries): Promise<AlertSettingsRow> {
  await tx.select({ id: alertSettings.id }).from(alertSettings).for('no key update');
  return selectAlertSettings(tx);
}

/** Takes the same turn as `lockAlerts`, by noting the time of the check. */
export async function beginCheck(tx: Queries): Promise<AlertSettingsRow> {
  await tx.update(alertSettings).set({ checkedAt: sql`clock_timestamp()` });
  return selectAlertSettings(tx);
}

export async function changeAlertSettings(db: Queries, change: PgUpdateSetSource<typeof alertSettings>): Promise<void> {
  await db.update(alertSettings).set(change);
}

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
