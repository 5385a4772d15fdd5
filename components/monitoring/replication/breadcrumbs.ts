import { ROOT_CRUMB } from '@/components/shell/paths';
import type { SourceReplication } from '@/lib/model/monitoring/api';
import { sourceReplicationPath } from '@/lib/model/monitoring/replication-paths';

export function breadcrumbsTo({ sourceId, sourceName }: SourceReplication): (typeof ROOT_CRUMB)[] {
  return [ROOT_CRUMB, { label: sourceName, href: sourceReplicationPath(sourceId) }];
}
