import { z } from 'zod';

/** How merging staged changes into a destination's tables is going. Counts run from the start of the process. */
export const cascadeStatusSchema = z.object({
  stagedBytes: z.number(),
  stagedBatches: z.number(),
  limitBytes: z.number(),
  /** Nothing more is taken from the source until the cascade has made room. */
  isIntakePaused: z.boolean(),
  /** A sentence with no row values. This is no failure, and is never given up on. */
  waiting: z.string().nullable().describe('Why the cascade cannot run.'),
  /** Null with nothing staged. This and `waitingSince` are absent from a status that an earlier release stored. */
  oldestStagedAt: z.iso.datetime().nullish().describe('When the oldest batch that is not merged yet was staged.'),
  /** It leaves out the batches of failing tables, which have another reason to wait. */
  waitingSince: z.iso.datetime().nullish().describe('When the oldest batch that `waiting` holds up was staged.'),
  /** Tables whose merge is being retried. */
  failingTables: z.number(),
  /** Runs that merged something, and the end of the latest. */
  count: z.number(),
  lastAt: z.iso.datetime().nullable(),
  /** The latest Cascade now that a run has followed. */
  answeredRequest: z.number(),
});
export type CascadeStatus = z.infer<typeof cascadeStatusSchema>;

export interface TableCascade {
  count: number;
  lastAt: string | null;
  /** Staged batches that the latest run left for the next. */
  leftoverBatches: number;
  /** Its open failure, or why its batches are waiting. May quote rows. */
  error: string | null;
}
