import type { Cause } from '../failure';

const AGAIN = 'Cut over again once the pipeline is running.';

function cause(code: string, summary: string, hint?: string): Cause {
  return { code, summary, message: summary, hint };
}

/** Why a cutover can end without its process having a say. */
export const CUTOVER_FAILURES = {
  cancelled: cause('cutover_cancelled', 'It was cancelled.'),
  stopped: cause('pipeline_stopped', 'The pipeline was stopped.', AGAIN),
  restarted: cause('pipeline_restarted', 'The pipeline was restarted, or edited so that it had to be.', AGAIN),
  restored: cause('store_restored', 'The state store was restored from a backup.', AGAIN),
  tooSlow: cause(
    'cutover_too_slow',
    'The source had been read-only for too long.',
    "Read the pipeline's logs for what held it up, and cut over again.",
  ),
};

export function withPipelineFailure({ code, summary, message, hint }: Cause): Cause {
  return { code, summary: `The pipeline failed. ${summary}`, message: `The pipeline failed. ${message}`, hint };
}
