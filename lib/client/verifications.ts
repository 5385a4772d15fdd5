import type { TableName } from '@/lib/model/tables/table-name';
import type {
  Verification,
  VerificationQuery,
  VerificationSchedule,
  VerificationScheduleRequest,
  VerificationSummary,
} from '@/lib/model/verification/api';
import { live, type ApiQuery } from './queries';
import { apiUrl, send } from './request';

export function verificationsQuery(pipelineId: string): ApiQuery<VerificationSummary[]> {
  return live(apiUrl(['pipelines', pipelineId, 'verifications']));
}

export function verificationQuery(pipelineId: string, id: string, filter: VerificationQuery): ApiQuery<Verification> {
  return live(apiUrl(['pipelines', pipelineId, 'verifications', id], filter));
}

export function verificationScheduleQuery(pipelineId: string): ApiQuery<VerificationSchedule> {
  return live(apiUrl(['pipelines', pipelineId, 'verification-schedule']));
}

export function differentTablesQuery(pipelineId: string): ApiQuery<TableName[]> {
  return live(apiUrl(['pipelines', pipelineId, 'tables', 'different']));
}

export function startVerification(pipelineId: string): Promise<VerificationSummary> {
  return send('POST', apiUrl(['pipelines', pipelineId, 'verifications']));
}

export function cancelVerification(pipelineId: string, id: string): Promise<VerificationSummary> {
  return send('POST', apiUrl(['pipelines', pipelineId, 'verifications', id, 'cancel']));
}

export function scheduleVerification(
  pipelineId: string,
  request: VerificationScheduleRequest,
): Promise<VerificationSchedule> {
  return send('PUT', apiUrl(['pipelines', pipelineId, 'verification-schedule']), request);
}
