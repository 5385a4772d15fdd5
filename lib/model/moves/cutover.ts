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

/** By the OIDs of the source's tables, how many rows Postgres has counted as inserted, updated or deleted. */
export type WriteCounts = Record<string, number>;

/** The first of the steps after `done` that is not complete. */
export function laterStepDue(steps: CutoverStep[]): (typeof STEPS_AFTER_DONE)[number] | undefined {
  return STEPS_AFTER_DONE.find((name) => steps.some((step) => step.name === name && step.state !== 'done'));
}

/** A count falls only when the statistics are reset or the table is dropped, and is then the base for later ones. */
export function compareCounts(
  before: WriteCounts,
  now: WriteCounts,
): { grownOids: string[]; hasFallen: boolean; base: WriteCounts } {
  const earlier = Object.entries(before);
  return {
    grownOids: Object.keys(now).filter((oid) => (now[oid] ?? 0) > (before[oid] ?? 0)),
    hasFallen: earlier.some(([oid, count]) => (now[oid] ?? 0) < count),
    base: Object.fromEntries(earlier.map(([oid, count]) => [oid, Math.min(count, now[oid] ?? 0)])),
  };
}
