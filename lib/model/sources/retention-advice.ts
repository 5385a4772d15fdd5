import { z } from 'zod';
import type { WalTrail } from '../monitoring/wal-trail';

const GIB = 1024 ** 3;
export const COPY_BYTES_PER_SECOND = 10 * 1024 ** 2;
const SHARE_OF_LARGEST_TABLE = 0.15;
const HEADROOM = 1.5;
const SET_UP_SECONDS = 120;
const SHORTEST_MEASUREMENT_MS = 5000;

export const walRateSchema = z.object({
  bytesPerSecond: z.number(),
  measuredOverMs: z.number(),
});
export type WalRate = z.infer<typeof walRateSchema>;

/** Enough WAL for a slot to outlast the copy of the largest table, in whole GiB. */
export function recommendRetentionBytes(largestTableBytes: number, walBytesPerSecond: number): number {
  const copySeconds = largestTableBytes / COPY_BYTES_PER_SECOND + SET_UP_SECONDS;
  const bytes = Math.max(GIB, SHARE_OF_LARGEST_TABLE * largestTableBytes, HEADROOM * walBytesPerSecond * copySeconds);
  return Math.ceil(bytes / GIB) * GIB;
}

/** The higher of the server's long-run average and the rate since our oldest sample: either alone can miss the load. */
export function measureWalRate(
  now: { atMs: number; position: number | null },
  trail: WalTrail,
  written: { bytes: number; overMs: number } | null,
): WalRate | null {
  const [oldest] = trail;
  const sampled =
    oldest && now.position !== null ? { bytes: now.position - oldest[1], overMs: now.atMs - oldest[0] } : null;
  const rates = [written, sampled].flatMap((one) =>
    one && one.bytes >= 0 && one.overMs >= SHORTEST_MEASUREMENT_MS
      ? [{ bytesPerSecond: (one.bytes / one.overMs) * 1000, measuredOverMs: one.overMs }]
      : [],
  );
  return rates.sort((a, b) => b.bytesPerSecond - a.bytesPerSecond)[0] ?? null;
}

export function retentionSql(bytes: number): string {
  return `alter system set max_slot_wal_keep_size = '${Math.ceil(bytes / GIB)}GB';\nselect pg_reload_conf();`;
}
