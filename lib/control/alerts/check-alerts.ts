import { isDue } from '@/lib/model/alerts/events';
import {
  afterClearCheck,
  afterSighting,
  isForgotten,
  tell,
  type Message,
  type TrackedAlert,
} from '@/lib/model/alerts/tracking';
import { findingKey } from '@/lib/model/finding-identity';
import { selectChannels } from '@/lib/store/alert-channels';
import { insertDeliveries } from '@/lib/store/alert-deliveries';
import { markAnnounced, selectBursts, type StoredBurst } from '@/lib/store/alert-events';
import { beginCheck } from '@/lib/store/alert-settings';
import { replaceAlerts, selectAlerts } from '@/lib/store/alerts';
import type { Queries, Store } from '@/lib/store/store';
import { judgeAll, type Judgement } from '../judge-all';
import { burstSubject, composeAlert, readNames, sight, type Names } from './compose-alert';

const UNJUDGED: Judgement = { findings: [], isResolved: () => false };

function track(known: Map<string, TrackedAlert>, judgement: Judgement, names: Names, nowMs: number): TrackedAlert[] {
  const findings = new Map(judgement.findings.map((finding) => [findingKey(finding), finding]));
  const next = new Map(known);
  for (const [key, alert] of known) {
    if (judgement.isResolved(alert.identity)) next.set(key, afterClearCheck(alert));
  }
  for (const [key, finding] of findings) {
    if (finding.severity !== 'info')
      next.set(key, afterSighting(known.get(key), sight(finding, names), new Date(nowMs).toISOString()));
  }
  return [...next.values()];
}

async function announceEvents(
  tx: Queries,
  bursts: StoredBurst[],
  channelIds: string[],
  names: Names,
  nowMs: number,
): Promise<Message[]> {
  const messages: Message[] = [];
  for (const burst of bursts) {
    if (!isDue(burst, nowMs)) continue;
    await markAnnounced(tx, burst);
    const subject = burstSubject(burst, names);
    messages.push(...channelIds.map((channelId) => ({ channelId, subject, change: 'event' as const })));
  }
  return messages;
}

/**
 * One check: sets the findings against what each channel has been told, and queues the difference. Both are written
 * in one transaction, so a crash or a second runner can neither repeat a message nor lose it.
 */
export async function checkAlerts(store: Store, judge = judgeAll): Promise<void> {
  // With nobody to tell, the sources are spared the reading.
  const judgement = (await selectChannels(store.db)).length > 0 ? await judge(store) : UNJUDGED;
  await store.transaction(async (tx) => {
    const { isMuted, nowMs } = await beginCheck(tx);
    const [known, bursts] = [await selectAlerts(tx), await selectBursts(tx)];
    if (known.size + bursts.length + judgement.findings.length === 0) return;
    const channelIds = (await selectChannels(tx)).map(({ id }) => id);
    const names = await readNames(tx);
    const tracked = channelIds.length > 0 ? track(known, judgement, names, nowMs) : [];
    const tellings = tracked.map((alert) => (isMuted ? { alert, messages: [] } : tell(alert, channelIds)));
    const messages = [
      ...tellings.flatMap((telling) => telling.messages),
      ...(isMuted ? [] : await announceEvents(tx, bursts, channelIds, names, nowMs)),
    ];
    await insertDeliveries(
      tx,
      messages.map(({ channelId, subject, change }) => ({ channelId, alert: composeAlert(subject, change, nowMs) })),
    );
    await replaceAlerts(
      tx,
      tellings.map(({ alert }) => alert).filter((alert) => !isForgotten(alert)),
    );
  });
}
