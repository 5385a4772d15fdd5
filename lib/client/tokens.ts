import type { CreatedToken, Token } from '@/lib/model/access/api';
import type { Actor } from '@/lib/model/access/roles';
import { live, type ApiQuery } from './queries';
import { apiUrl, send } from './request';

export function tokensQuery(): ApiQuery<Token[]> {
  return live(apiUrl(['tokens']), 5000);
}

export function createToken(request: Actor): Promise<CreatedToken> {
  return send('POST', apiUrl(['tokens']), request);
}

export function confirmToken(id: string): Promise<void> {
  return send('POST', apiUrl(['tokens', id, 'confirm']));
}

export function confirmShare(pipelineId: string, shareId: string): Promise<void> {
  return send('POST', apiUrl(['pipelines', pipelineId, 'shares', shareId, 'confirm']));
}

export function revokeToken(id: string): Promise<void> {
  return send('DELETE', apiUrl(['tokens', id]));
}
