import type {
  ConnectionTestRequest,
  CreatePipelineRequest,
  CreateSourceRequest,
  DestinationTestRequest,
  UpdatePipelineRequest,
  UpdateSourceRequest,
} from '@/lib/model/api/requests';
import type { Pipeline, RestartScope } from '@/lib/model/pipelines/api';
import type { DestinationTest } from '@/lib/model/pipelines/destinations-api';
import type {
  CreatePublicationRequest,
  PreviewPublicationRequest,
  PublicationPreview,
  UpdatePublicationRequest,
} from '@/lib/model/publications/api';
import type { SampleTrouble } from '@/lib/model/sample/api';
import type { ConnectionTest, Publication, Source } from '@/lib/model/sources/api';
import type { CreatedShare } from '@/lib/model/support/api';
import type { TableName } from '@/lib/model/tables/table-name';
import { apiUrl, send } from './request';

export function signIn(token: string): Promise<void> {
  return send('POST', apiUrl(['session']), { token });
}

export function signOut(): Promise<void> {
  return send('DELETE', apiUrl(['session']));
}

export function testConnection(input: ConnectionTestRequest): Promise<ConnectionTest> {
  return send('POST', apiUrl(['connection-tests']), input);
}

export function testDestination(input: DestinationTestRequest): Promise<DestinationTest> {
  return send('POST', apiUrl(['destination-tests']), input);
}

export function createSource(input: CreateSourceRequest): Promise<Source> {
  return send('POST', apiUrl(['sources']), input);
}

export function updateSource(sourceId: string, change: UpdateSourceRequest): Promise<Source> {
  return send('PATCH', apiUrl(['sources', sourceId]), change);
}

export function deleteSource(sourceId: string): Promise<void> {
  return send('DELETE', apiUrl(['sources', sourceId]));
}

export function createPublication(sourceId: string, request: CreatePublicationRequest): Promise<Publication> {
  return send('POST', apiUrl(['sources', sourceId, 'publications']), request);
}

export function updatePublication(
  sourceId: string,
  name: string,
  change: UpdatePublicationRequest,
): Promise<Publication> {
  return send('PATCH', apiUrl(['sources', sourceId, 'publications', name]), change);
}

export function previewPublication(sourceId: string, request: PreviewPublicationRequest): Promise<PublicationPreview> {
  return send('POST', apiUrl(['sources', sourceId, 'publication-previews']), request);
}

export function createPipeline(input: CreatePipelineRequest): Promise<Pipeline> {
  return send('POST', apiUrl(['pipelines']), input);
}

export function updatePipeline(pipelineId: string, change: UpdatePipelineRequest): Promise<Pipeline> {
  return send('PATCH', apiUrl(['pipelines', pipelineId]), change);
}

export function startPipeline(pipelineId: string): Promise<void> {
  return send('POST', apiUrl(['pipelines', pipelineId, 'start']));
}

export function stopPipeline(pipelineId: string): Promise<void> {
  return send('POST', apiUrl(['pipelines', pipelineId, 'stop']));
}

export function restartPipeline(pipelineId: string): Promise<void> {
  return send('POST', apiUrl(['pipelines', pipelineId, 'restart']));
}

export function cascadeNow(pipelineId: string): Promise<void> {
  return send('POST', apiUrl(['pipelines', pipelineId, 'cascade']));
}

export function recreateSlot(pipelineId: string): Promise<void> {
  return send('POST', apiUrl(['pipelines', pipelineId, 'recreate-slot']));
}

export function deletePipeline(pipelineId: string): Promise<void> {
  return send('DELETE', apiUrl(['pipelines', pipelineId]));
}

export function restartTables(pipelineId: string, scope: RestartScope): Promise<{ tables: TableName[] }> {
  return send('POST', apiUrl(['pipelines', pipelineId, 'tables', 'restart']), scope);
}

export function pauseTables(pipelineId: string, tables: TableName[]): Promise<void> {
  return send('POST', apiUrl(['pipelines', pipelineId, 'tables', 'pause']), { tables });
}

export function resumeTables(pipelineId: string, tables: TableName[]): Promise<void> {
  return send('POST', apiUrl(['pipelines', pipelineId, 'tables', 'resume']), { tables });
}

export function createShare(pipelineId: string, expiresInHours: number): Promise<CreatedShare> {
  return send('POST', apiUrl(['pipelines', pipelineId, 'shares']), { expiresInHours });
}

export function revokeShare(pipelineId: string, shareId: string): Promise<void> {
  return send('DELETE', apiUrl(['pipelines', pipelineId, 'shares', shareId]));
}

export function createSample(): Promise<void> {
  return send('POST', apiUrl(['sample']));
}

export function removeSample(): Promise<void> {
  return send('DELETE', apiUrl(['sample']));
}

export function setSampleTrouble(trouble: SampleTrouble, wanted: boolean): Promise<void> {
  return send('PUT', apiUrl(['sample', 'troubles', trouble]), { wanted });
}

export function dismissLeftover(pipelineId: string): Promise<void> {
  return send('DELETE', apiUrl(['leftovers', pipelineId]));
}

export function dropSlot(sourceId: string, name: string): Promise<void> {
  return send('DELETE', apiUrl(['sources', sourceId, 'slots', name]));
}

export function dismissReplica(sourceId: string, replicaId: string): Promise<void> {
  return send('DELETE', apiUrl(['sources', sourceId, 'replicas', replicaId]));
}
