import { live } from './queries';
import { action } from './request';

export const cutoverChecklistQuery = live('/v1/pipelines/[id]/cutover/checklist');

export const startCutover = action('POST', '/v1/pipelines/[id]/cutover');
export const cancelCutover = action('POST', '/v1/pipelines/[id]/cutover/cancel');
export const acknowledgeCutover = action('POST', '/v1/pipelines/[id]/cutover/acknowledge');
