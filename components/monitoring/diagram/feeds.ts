import { slotFacts } from '@/components/monitoring/replication/entries';
import { readLagBytes } from '@/components/monitoring/replication/replica-readings';
import { pipelinePath } from '@/components/shell/paths';
import { readLag, type Reading } from '@/components/status/slot-readings';
import type { ForeignSlot, Replica, SourceReplication } from '@/lib/model/monitoring/api';
import { etlSlotNames } from '@/lib/model/monitoring/consumers';
import { replicaLabel } from '@/lib/model/monitoring/replication-labels';
import { replicaPath, slotPath } from '@/lib/model/monitoring/replication-paths';
import type { Finding, PipelineSummary } from '@/lib/model/pipelines/api';
import { DESTINATION_NAMES, shortNameOf } from '@/lib/model/pipelines/destinations-api';
import { PIPELINE_STATE_LABELS, type StateLabel } from '@/lib/model/state-labels';

type State = Pick<StateLabel, 'label' | 'tone'>;

/** One edge of the diagram, and what is at its end. */
export interface Feed {
  kind: 'pipeline' | 'replica' | 'slot';
  name: string;
  detail: string;
  href: string;
  /** The IDs of the sources at its end, and what they are to the one that feeds them. */
  watchedAs: string[];
  role: string;
  state: State;
  lag: string | null;
  isFlowing: boolean;
  /** The state's tone, or a worse one if there is a finding. */
  tone: State['tone'];
}

const BY_URGENCY: State['tone'][] = ['danger', 'warning'];

function toneOf(state: State, findings: Finding[]): State['tone'] {
  const has = (severity: Finding['severity']): boolean => findings.some((one) => one.severity === severity);
  if (state.tone === 'danger' || has('critical')) return 'danger';
  return has('warning') ? 'warning' : state.tone;
}

function lagText({ kind, text }: Reading): string | null {
  return kind === 'absent' ? null : text;
}

function pipelineFeed({ id, name, state, slot, caughtUp, destination, findings }: PipelineSummary): Feed {
  return {
    kind: 'pipeline',
    name,
    detail: `Pipeline · ${DESTINATION_NAMES[destination.type]} · ${shortNameOf(destination)}`,
    href: pipelinePath(id),
    watchedAs: [],
    role: 'Pipeline',
    state: PIPELINE_STATE_LABELS[state],
    lag: state === 'finished' ? null : lagText(readLag(slot, { caughtUp })),
    isFlowing: state !== 'finished' && slot.connected === true,
    tone: toneOf(PIPELINE_STATE_LABELS[state], findings),
  };
}

function replicaFeed(replica: Replica, { sourceId, slots }: SourceReplication): Feed {
  const ofSlot = slots.find(({ replicaId }) => replicaId === replica.id)?.findings ?? [];
  return {
    kind: 'replica',
    name: replica.name,
    detail: ['Read replica', replica.address].filter(Boolean).join(' · '),
    href: replicaPath(sourceId, replica.id),
    watchedAs: replica.watchedAs,
    role: `Read replica ${replica.name}`,
    state: replicaLabel(replica),
    lag: lagText(readLagBytes(replica, 'replay')),
    isFlowing: replica.connected === true,
    tone: toneOf(replicaLabel(replica), [...replica.findings, ...ofSlot]),
  };
}

function slotState({ status, connected }: ForeignSlot): State {
  if (status === 'lost') return { label: 'Lost', tone: 'danger' };
  if (status === 'unused') return { label: 'Unused', tone: 'neutral' };
  if (connected) return { label: 'Connected', tone: 'ok' };
  return { label: connected === null ? 'Unknown' : 'Not connected', tone: 'neutral' };
}

function slotFeed(slot: ForeignSlot, source: SourceReplication): Feed {
  const etl = source.etlPipelines.find((pipeline) => etlSlotNames(pipeline).includes(slot.name));
  const subscribers = slot.subscribers.filter(({ isConfirmed }) => isConfirmed);
  return {
    kind: 'slot',
    name: slot.name,
    detail: etl ? `supabase/etl pipeline ${etl.id}` : ['Slot', ...slotFacts(slot, source)].join(' · '),
    href: slotPath(source.sourceId, slot.name),
    watchedAs: subscribers.map(({ sourceId }) => sourceId),
    role: `Subscription ${subscribers[0]?.name ?? slot.name}`,
    state: slotState(slot),
    lag: lagText(readLag(slot, { caughtUp: slot.waitingToSyncBytes === 0 })),
    isFlowing: slot.connected === true,
    tone: toneOf(slotState(slot), slot.findings),
  };
}

/** In an order that does not change with their states. A standby's slot is the same edge as the standby. */
export function feedsOf(source: SourceReplication, pipelines: PipelineSummary[]): Feed[] {
  return [
    ...pipelines.filter(({ sourceId }) => sourceId === source.sourceId).map(pipelineFeed),
    ...source.replicas.map((replica) => replicaFeed(replica, source)),
    ...source.slots.filter(({ replicaId }) => replicaId === null).map((slot) => slotFeed(slot, source)),
  ];
}

/** At most `room` of them, in their order: those in trouble, then the kinds in turn, so that none crowds out another. */
export function chooseFeeds<One extends Pick<Feed, 'kind' | 'tone'>>(feeds: One[], room: number): One[] {
  const counts = new Map<Feed['kind'], number>();
  const ranked = feeds.map((feed) => {
    const turn = counts.get(feed.kind) ?? 0;
    counts.set(feed.kind, turn + 1);
    return { feed, turn, urgency: BY_URGENCY.includes(feed.tone) ? BY_URGENCY.indexOf(feed.tone) : BY_URGENCY.length };
  });
  const chosen = new Set(
    ranked
      .sort((a, b) => a.urgency - b.urgency || a.turn - b.turn)
      .slice(0, room)
      .map(({ feed }) => feed),
  );
  return feeds.filter((feed) => chosen.has(feed));
}

/** "41 running · 3 stopped". */
export function tallyStates(feeds: Pick<Feed, 'state'>[]): string {
  const counts = new Map<string, number>();
  for (const { state } of feeds) counts.set(state.label, (counts.get(state.label) ?? 0) + 1);
  return [...counts].map(([label, count]) => `${count} ${label.toLowerCase()}`).join(' · ');
}
