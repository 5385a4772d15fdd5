import { getConfig } from '@/lib/host/config';
import type { CreateShareRequest } from '@/lib/model/api/requests';
import type { CreatedShare } from '@/lib/model/api/share';
import { formatDuration } from '@/lib/model/format';
import { recordActivity } from '@/lib/store/activity';
import { insertShare } from '@/lib/store/shares';
import type { Store } from '@/lib/store/store';
import { describeShare } from './list-shares';
import { withPipeline } from './with-pipeline';

const DEFAULT_HOURS = 7 * 24;

export function createShare(
  store: Store,
  actor: string,
  pipelineId: string,
  request: CreateShareRequest,
): Promise<CreatedShare> {
  const lifetimeMs = (request.expiresInHours ?? DEFAULT_HOURS) * 3_600_000;
  return withPipeline(store, pipelineId, async (tx, { nowMs }) => {
    const share = { pipelineId, createdBy: actor, createdAt: new Date(nowMs), expiresAt: new Date(nowMs + lifetimeMs) };
    const { id, secret } = await insertShare(tx, share);
    await recordActivity(tx, pipelineId, {
      actor,
      kind: 'share',
      summary: `Made a support link that lasts ${formatDuration(lifetimeMs)}.`,
    });
    return {
      ...describeShare({ id, ...share, needsConfirmation: false }),
      url: `${getConfig().publicUrl}/support/${secret}`,
    };
  });
}
