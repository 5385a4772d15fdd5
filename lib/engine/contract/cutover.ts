// A cutover is a row in the state store, and that row alone decides how it ends: it goes from running to done or to
// failed, once. The pipeline's process takes the steps, and has its runner record each one. Cancel, or anything else
// that ends the cutover, only has to change the row, since the process then cannot record its next step.
import type { Cause } from '@/lib/model/failure';
import type { CutoverStep, WriteCounts } from '@/lib/model/moves/cutover';

/** A running cutover, as desired state. */
export interface CutoverRequest {
  id: string;
  /** It may turn true while the cutover waits for the writers to stop. */
  freezeSource: boolean;
}

export type CutoverChange =
  | { kind: 'progress' }
  /**
   * The source is about to be made read-only. From now on, a cutover that fails has to be followed by `thawSource`.
   * `wasReadOnly` is the database's own setting, or null if it has none. After a crash this is sent again with what the
   * first attempt left there, so only the first one counts, and so does only the first one's time.
   */
  | { kind: 'freezing'; wasReadOnly: string | null }
  /**
   * In the same transaction, the pipeline is finished for good. The pause lasted from `freezing`, or where there was
   * none, for `quietMs` until now.
   */
  | { kind: 'done'; position: string; quietMs: number | null; writeCounts: WriteCounts }
  | { kind: 'failed'; cause: Cause };

export interface CutoverUpdate {
  id: string;
  /** All of them, in place of those stored. */
  steps: CutoverStep[];
  change: CutoverChange;
}

/**
 * `saved` only if that cutover was still running and the process is the pipeline's latest. `unknown` if the state store
 * did not answer, and the update may or may not have been stored. Never rejects.
 */
export type SaveCutover = (update: CutoverUpdate) => Promise<'saved' | 'refused' | 'unknown'>;
