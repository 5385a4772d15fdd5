import { z } from 'zod';
import { tableKey, tableNameSchema, type TableName } from '../tables/table-name';

const GIB = 1024 ** 3;
const byteLimit = z.int().min(0);
const rate = z.number().min(0).max(1_000_000).nullable();

export const initialSyncSchema = z.discriminatedUnion('mode', [
  z.strictObject({ mode: z.enum(['all', 'none']) }),
  z.strictObject({ mode: z.enum(['only', 'except']), tables: z.array(tableNameSchema).max(20_000) }),
]);
export type InitialSync = z.infer<typeof initialSyncSchema>;

export const settingsSchema = z.strictObject({
  initialSync: initialSyncSchema,
  batchWaitMs: z.int().min(0).max(60_000),
  tableSyncWorkers: z.int().min(1).max(32),
  copyConnectionsPerTable: z.int().min(1).max(32),
  invalidatedSlotBehavior: z.enum(['block', 'recreate']),
  onSchemaChange: z.enum(['recopy', 'error']),
  maxAutomaticCopyBytes: byteLimit,
  maxTableWalBytes: byteLimit,
  giveUpAfterAttempts: z.int().min(1).max(1_000_000),
  giveUpAfterMs: z
    .int()
    .min(0)
    .max(365 * 86_400_000),
  costPerGbCopied: rate,
  costPerGbStreamed: rate,
});
export type Settings = z.infer<typeof settingsSchema>;

export const DEFAULT_SETTINGS: Settings = {
  initialSync: { mode: 'all' },
  batchWaitMs: 0,
  tableSyncWorkers: 4,
  copyConnectionsPerTable: 4,
  invalidatedSlotBehavior: 'block',
  onSchemaChange: 'recopy',
  maxAutomaticCopyBytes: 10 * GIB,
  maxTableWalBytes: 10 * GIB,
  giveUpAfterAttempts: 10,
  giveUpAfterMs: 4 * 3_600_000,
  costPerGbCopied: null,
  costPerGbStreamed: null,
};

/** Thousands of tables are asked about, against a selection of thousands. */
const keysByList = new WeakMap<TableName[], Set<string>>();

export function isInInitialSync(selection: InitialSync, table: TableName): boolean {
  if (!('tables' in selection)) return selection.mode === 'all';
  const keys = keysByList.get(selection.tables) ?? new Set(selection.tables.map(tableKey));
  keysByList.set(selection.tables, keys);
  return keys.has(tableKey(table)) === (selection.mode === 'only');
}
