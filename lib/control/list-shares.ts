import { getConfig } from '@/lib/host/config';
import type { Share, Shares } from '@/lib/model/api/share';
import { findPipeline } from '@/lib/store/pipelines';
import { selectShares, type ShareRow } from '@/lib/store/shares';
import type { Store } from '@/lib/store/store';
import { found } from './control-error';

const LOCAL_HOST = /^(?:(?:.*\.)?localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])$/;

export function describeShare({ id, createdBy, createdAt, expiresAt, needsConfirmation }: ShareRow): Share {
  return { id, createdBy, createdAt: createdAt.toISOString(), expiresAt: expiresAt.toISOString(), needsConfirmation };
}

export async function listShares(store: Store, pipelineId: string): Promise<Shares> {
  found(await findPipeline(store.db, pipelineId), 'pipeline');
  const { publicUrl } = getConfig();
  return {
    shares: (await selectShares(store.db, pipelineId)).map(describeShare),
    publicUrl: LOCAL_HOST.test(new URL(publicUrl).hostname) ? null : publicUrl,
  };
}
