import { ArrowRightLeft, Database, DatabaseBackup, HardDrive, Plus, Table2, type LucideIcon } from 'lucide-react';
import { areStatesPast } from '@/components/tables/table-counts';
import { hasRole, type RoleHolder } from '@/lib/model/access/roles';
import { formatAddress } from '@/lib/model/format';
import type { SourceReplication } from '@/lib/model/monitoring/api';
import { replicaLabel } from '@/lib/model/monitoring/replication-labels';
import { findingPath, replicaPath, slotPath, sourceReplicationPath } from '@/lib/model/monitoring/replication-paths';
import type { Finding, PipelineSummary } from '@/lib/model/pipelines/api';
import { shortNameOf } from '@/lib/model/pipelines/destinations-api';
import type { Source } from '@/lib/model/sources/api';
import { reachabilityLabel } from '@/lib/model/sources/labels';
import {
  MOVED_LABEL,
  PIPELINE_STATE_LABELS,
  REPAIRING_LABEL,
  SLOT_STATUS_LABELS,
  TABLE_STATE_LABELS,
  type StateLabel,
} from '@/lib/model/state-labels';
import type { FoundTables } from '@/lib/model/tables/found-tables';
import { tableLabel } from '@/lib/model/tables/table-name';
import { tablePath } from '@/lib/model/tables/table-path';
import { navigationFor } from '../pages';
import { newPipelinePath, pipelinePath, SOURCES_PATH } from '../paths';

export const KINDS = ['pipeline', 'source', 'table', 'slot', 'replica', 'page'] as const;
export type Kind = (typeof KINDS)[number];

/** Somewhere that the palette can go. */
export interface Place {
  kind: Kind;
  name: string;
  /** What tells it from others of its name. */
  detail: string;
  /** What finds it besides its name. */
  keywords: string;
  href: string;
  Icon: LucideIcon;
  state?: StateLabel;
  /** The state is the last one known, not the present one. */
  isStatePast?: boolean;
  /** Its worst, unless that is only a note. */
  finding?: Finding;
  /** It is not listed until something is typed, unless it is in trouble. */
  isMinor?: boolean;
}

export function pagePlaces(actor: RoleHolder | null): Place[] {
  const forAdmins = [
    { label: 'New pipeline', href: newPipelinePath(), Icon: Plus },
    { label: 'Connect a database', href: `${SOURCES_PATH}?new=1`, Icon: Plus },
  ];
  const groups = [...navigationFor(actor), { title: '', links: actor && hasRole(actor, 'admin') ? forAdmins : [] }];
  return groups.flatMap(({ title, links }) =>
    links.map(({ label, href, Icon }) => ({ kind: 'page', name: label, detail: title, keywords: title, href, Icon })),
  );
}

export function tablePlaces({ tables }: FoundTables): Place[] {
  return tables.map((table) => ({
    kind: 'table',
    name: tableLabel(table),
    detail: table.pipelineName,
    keywords: '',
    href: tablePath(table.pipelineId, table),
    Icon: Table2,
    state: table.isRepairing ? REPAIRING_LABEL : TABLE_STATE_LABELS[table.state],
    isStatePast: areStatesPast(table.pipelineState) && table.state !== 'paused',
    ...(table.pipelineState === 'finished' && { state: MOVED_LABEL, isStatePast: false }),
    isMinor: true,
  }));
}

export interface Fleet {
  pipelines: PipelineSummary[];
  sources: Source[];
  replication: SourceReplication[];
  /** Worst first. */
  findings: Finding[];
}

/** All but tables and pages. */
export function fleetPlaces({ pipelines, sources, replication, findings }: Fleet): Place[] {
  const at = (href: string): Pick<Place, 'href' | 'finding'> => ({
    href,
    finding: findings.find((finding) => finding.severity !== 'info' && findingPath(finding) === href),
  });
  return [
    ...pipelines.flatMap(({ id, name, sourceName, publication, destination, state, slot, purpose }): Place[] => [
      {
        ...at(pipelinePath(id)),
        kind: 'pipeline',
        name,
        detail: `${sourceName} → ${shortNameOf(destination)}`,
        keywords: `pipelines ${purpose === 'move' ? 'move cutover' : ''} ${sourceName} ${shortNameOf(destination)} ${publication} ${id}`,
        Icon: ArrowRightLeft,
        state: PIPELINE_STATE_LABELS[state],
      },
      ...(state === 'finished'
        ? []
        : [
            {
              href: pipelinePath(id),
              kind: 'slot' as const,
              name: slot.name,
              detail: name,
              keywords: 'slots',
              Icon: HardDrive,
              state: SLOT_STATUS_LABELS[slot.status],
              isMinor: true,
            },
          ]),
    ]),
    ...sources.map((source): Place => ({
      ...at(sourceReplicationPath(source.id)),
      kind: 'source',
      name: source.name,
      detail: formatAddress(source),
      keywords: `sources ${formatAddress(source)}`,
      Icon: Database,
      state: reachabilityLabel(source),
      isStatePast: source.restingSince !== null && source.reachable === true,
    })),
    ...replication.flatMap(({ sourceId, sourceName, slots, replicas }) => [
      ...slots.map(({ name, status }): Place => ({
        ...at(slotPath(sourceId, name)),
        kind: 'slot',
        name,
        detail: sourceName,
        keywords: `slots ${sourceName}`,
        Icon: HardDrive,
        state: SLOT_STATUS_LABELS[status],
      })),
      ...replicas.map((replica): Place => ({
        ...at(replicaPath(sourceId, replica.id)),
        kind: 'replica',
        name: replica.name,
        detail: sourceName,
        keywords: `replicas standby ${sourceName} ${replica.address ?? ''}`,
        Icon: DatabaseBackup,
        state: replicaLabel(replica),
      })),
    ]),
  ];
}
