import { live } from './queries';
import { action } from './request';

export const verificationsQuery = live('/v1/pipelines/[id]/verifications');
export const verificationQuery = live('/v1/pipelines/[id]/verifications/[verificationId]');
export const verificationScheduleQuery = live('/v1/pipelines/[id]/verification-schedule');
export const differentTablesQuery = live('/v1/pipelines/[id]/tables/different');

export const startVerification = action('POST', '/v1/pipelines/[id]/verifications');
export const cancelVerification = action('POST', '/v1/pipelines/[id]/verifications/[verificationId]/cancel');
export const scheduleVerification = action('PUT', '/v1/pipelines/[id]/verification-schedule');
