import { PIPELINES_PATH } from '@/components/pipeline/paths';
import type { SourceReplication } from '@/lib/model/api/replication';
import { sourceReplicationPath } from '@/lib/model/replication-paths';

export const ROOT_CRUMB = { label: 'Replication', href: PIPELINES_PATH };

export function breadcrumbsTo({ sourceId, sourceName }: SourceReplication): (typeof ROOT_CRUMB)[] {
  return [ROOT_CRUMB, { label: sourceName, href: sourceReplicationPath(sourceId) }];
}
