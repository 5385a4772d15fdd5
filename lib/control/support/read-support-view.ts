import type { SupportQuery } from '@/lib/model/api/queries';
import type { SupportView } from '@/lib/model/support/api';
import type { Store } from '@/lib/store/store';
import { findShare } from '@/lib/store/support/shares';
import { ControlError } from '../control-error';
import { readSupportBundle } from './read-support-bundle';

export async function readSupportView(store: Store, secret: string, query: SupportQuery): Promise<SupportView> {
  const share = await findShare(store.db, secret);
  if (!share)
    throw new ControlError(404, {
      code: 'not_found',
      message: 'This link has expired, was revoked, or is incomplete.',
    });
  return { ...(await readSupportBundle(store, share.pipelineId, query)), expiresAt: share.expiresAt.toISOString() };
}
