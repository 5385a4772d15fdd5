import { getConfig } from '@/lib/host/config';
import type { SupportQuery } from '@/lib/model/api/queries';
import type { CreateShareRequest } from '@/lib/model/api/requests';
import { formatDuration } from '@/lib/model/format';
import {
  createdShareSchema,
  shareSchema,
  type CreatedShare,
  type Shares,
  type SupportView,
} from '@/lib/model/support/api';
import { isLocalUrl } from '@/lib/model/support/local-url';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import type { Queries, Store } from '@/lib/store/store';
import {
  findShare,
  insertShare,
  markShareConfirmed,
  removeShare,
  selectShares,
  type ShareRow,
} from '@/lib/store/support/shares';
import { currentActor, nothingChanged, recordPipelineChange } from '../audit/record-change';
import { ControlError, found } from '../control-error';
import { withAnyPipeline } from '../pipelines/with-pipeline';
import { toAnswer } from '../to-answer';
import { readSupportBundle } from './read-support-bundle';

const DEFAULT_HOURS = 7 * 24;

function shareFields({ id, label, expiresAt }: Pick<ShareRow, 'id' | 'label' | 'expiresAt'>): object {
  return { share: { id, label, expiresAt } };
}

async function shareOf(tx: Queries, pipelineId: string, shareId: string): Promise<ShareRow> {
  return found(
    (await selectShares(tx, pipelineId)).find(({ id }) => id === shareId),
    'support link',
  );
}

export function createShare(store: Store, pipelineId: string, request: CreateShareRequest): Promise<CreatedShare> {
  const lifetimeMs = (request.expiresInHours ?? DEFAULT_HOURS) * 3_600_000;
  return withAnyPipeline(store, pipelineId, async (tx, pipeline) => {
    const { nowMs } = pipeline;
    const share = {
      pipelineId,
      label: request.label?.length ? request.label : null,
      createdBy: currentActor().name,
      creator: currentActor(),
      createdAt: new Date(nowMs),
      expiresAt: new Date(nowMs + lifetimeMs),
    };
    const { id, secret } = await insertShare(tx, share);
    // The label stays out of the activity, which the holders of other support links read.
    await recordPipelineChange(tx, pipeline, {
      kind: 'share',
      summary: `Made a support link that lasts ${formatDuration(lifetimeMs)}.`,
      after: shareFields({ ...share, id }),
    });
    const url = `${getConfig().publicUrl}/support/${secret}`;
    return toAnswer(createdShareSchema, { ...share, id, url, needsConfirmation: false });
  });
}

export async function listShares(store: Store, pipelineId: string): Promise<Shares> {
  found(await findPipeline(store.db, pipelineId), 'pipeline');
  const { publicUrl } = getConfig();
  return {
    shares: (await selectShares(store.db, pipelineId)).map((share) => toAnswer(shareSchema, share)),
    publicUrl: isLocalUrl(publicUrl) ? null : publicUrl,
  };
}

export function confirmShare(store: Store, pipelineId: string, shareId: string): Promise<void> {
  return withAnyPipeline(store, pipelineId, async (tx, pipeline) => {
    const share = await shareOf(tx, pipelineId, shareId);
    if (!share.needsConfirmation) {
      nothingChanged();
      return;
    }
    await markShareConfirmed(tx, shareId);
    await recordPipelineChange(tx, pipeline, {
      kind: 'share',
      summary: 'Confirmed a restored support link.',
      after: shareFields(share),
    });
  });
}

export function revokeShare(store: Store, pipelineId: string, shareId: string): Promise<void> {
  return withAnyPipeline(store, pipelineId, async (tx, pipeline) => {
    const share = await shareOf(tx, pipelineId, shareId);
    await removeShare(tx, pipelineId, shareId);
    await recordPipelineChange(tx, pipeline, {
      kind: 'share',
      summary: 'Revoked a support link.',
      before: shareFields(share),
    });
  });
}

export async function openShare(store: Store, secret: string): Promise<ShareRow> {
  const share = await findShare(store.db, secret);
  if (!share)
    throw new ControlError(404, {
      code: 'not_found',
      message: 'This link has expired, was revoked, or is incomplete.',
    });
  return share;
}

export async function readSupportView(store: Store, secret: string, query: SupportQuery): Promise<SupportView> {
  const share = await openShare(store, secret);
  return { ...(await readSupportBundle(store, share.pipelineId, query)), expiresAt: share.expiresAt.toISOString() };
}
