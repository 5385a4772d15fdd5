import type { SourceColumn } from '@/lib/model/publications/api';
import type { TableName } from '@/lib/model/tables/table-name';
import { once, type ApiQuery } from './queries';
import { action } from './request';

export const publicationsQuery = once('/v1/sources/[id]/publications');
/** Forgotten when its form closes, so that an edit never starts from an old reading. */
export const publicationDefinitionQuery = once('/v1/sources/[id]/publications/[name]', { gcTime: 0 });

export function sourceColumnsQuery(sourceId: string, { schema, name }: TableName): ApiQuery<SourceColumn[]> {
  return once('/v1/sources/[id]/columns')(sourceId, { schema, table: name });
}

export const previewPublication = action('POST', '/v1/sources/[id]/publication-previews');
export const createPublication = action('POST', '/v1/sources/[id]/publications');
export const updatePublication = action('PATCH', '/v1/sources/[id]/publications/[name]');
