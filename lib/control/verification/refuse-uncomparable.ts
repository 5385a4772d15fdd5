import { whyNotComparable } from '@/lib/model/pipelines/destinations-api';
import type { PipelineRecord } from '@/lib/store/pipelines/pipelines';
import { conflict } from '../control-error';

/** For a request to verify or repair. */
export function refuseUncomparable({ destination }: PipelineRecord): void {
  const reason = whyNotComparable(destination);
  if (reason)
    throw conflict('not_comparable', reason, 'Restart replication for a table to send all of its rows again.');
}
