import { live } from './queries';
import { action } from './request';

export const sampleQuery = live('/v1/sample');
export const createSample = action('POST', '/v1/sample');
export const removeSample = action('DELETE', '/v1/sample');
export const setSampleTrouble = action('PUT', '/v1/sample/troubles/[trouble]');
