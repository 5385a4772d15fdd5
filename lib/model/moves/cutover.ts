import { z } from 'zod';

/** The pipeline's process takes these, and takes them again from the first after a crash. */
export const STEPS_BEFORE_DONE = ['prepare', 'stop_writes', 'drain', 'hand_over', 'confirm'] as const;
/** The runner takes these once the cutover is done, so they are outside the pause. */
export const STEPS_AFTER_DONE = ['end_replication', 'validate_foreign_keys', 'refresh_views'] as const;
export const CUTOVER_STEPS = [...STEPS_BEFORE_DONE, ...STEPS_AFTER_DONE] as const;
export type CutoverStepName = (typeof CUTOVER_STEPS)[number];

export const CUTOVER_STEP_LABELS: Record<CutoverStepName, string> = {
  prepare: 'Finish indexes and schema changes',
  stop_writes: 'Stop writes on the source',
  drain: 'Replicate the last changes',
  hand_over: 'Set sequences, triggers and foreign keys',
  confirm: 'Confirm that nothing was written since',
  end_replication: 'End replication',
  validate_foreign_keys: 'Validate foreign keys',
  refresh_views: 'Refresh materialized views',
};

export const cutoverStepSchema = z
  .object({
    name: z.enum(CUTOVER_STEPS),
    state: z.enum(['pending', 'running', 'done', 'failed']),
    startedAt: z.iso.datetime().nullable(),
    durationMs: z.number().nullable().describe('Null until it has ended.'),
    detail: z.string().nullable().describe('What it is waiting for, or what it did. Holds no row values.'),
  })
  .meta({ id: 'CutoverStep' });
export type CutoverStep = z.infer<typeof cutoverStepSchema>;

export const pendingSteps = (): CutoverStep[] =>
  CUTOVER_STEPS.map((name) => ({ name, state: 'pending', startedAt: null, durationMs: null, detail: null }));

/**
 * Numbers that rise when the source is written. Under a table's OID are the columns that it has been given, plus the rows
 * that Postgres has counted as inserted, updated or deleted. Under `OID/file` is a 1 for a file that TRUNCATE may have made.
 */
export type WriteCounts = Record<string, number>;

/** The first of the steps after `done` that is not complete. */
export function laterStepDue(steps: CutoverStep[]): (typeof STEPS_AFTER_DONE)[number] | undefined {
  return STEPS_AFTER_DONE.find((name) => steps.some((step) => step.name === name && step.state !== 'done'));
}

/** A count that falls, as when the statistics are reset or the table is dropped, is then the base for later ones. */
export function compareCounts(
  before: WriteCounts,
  now: WriteCounts,
): { grownOids: string[]; hasFallen: boolean; base: WriteCounts } {
  const earlier = Object.entries(before);
  const grown = Object.keys(now).filter((key) => (now[key] ?? 0) > (before[key] ?? 0));
  return {
    grownOids: [...new Set(grown.map((key) => key.replace(/\/.*/, '')))],
    hasFallen: earlier.some(([key, count]) => (now[key] ?? 0) < count),
    base: Object.fromEntries(earlier.map(([key, count]) => [key, Math.min(count, now[key] ?? 0)])),
  };
}
