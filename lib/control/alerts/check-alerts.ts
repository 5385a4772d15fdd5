import { isDue } from '@/lib/model/alerts/events';
import { isRoutedTo } from '@/lib/model/alerts/routing';
import { silenceOf, type AlertScope, type Silence } from '@/lib/model/alerts/silences';
import { isForgotten, tell, type Message, type TrackedAlert } from '@/lib/model/alerts/tracking';
import { replaceAlerts, selectAlerts } from '@/lib/store/alerts/alerts';
import { selectChannels, type ChannelRecord } from '@/lib/store/alerts/channels';
import { insertDeliveries, offerRefusedAgain, selectUnsent } from '@/lib/store/alerts/deliveries';
import { markAnnounced, selectBursts, type StoredBurst } from '@/lib/store/alerts/events';
import { beginCheck, readThresholds } from '@/lib/store/alerts/settings';
import { selectSilences } from '@/lib/store/alerts/silences';
import type { Queries, Store } from '@/lib/store/store';
import { recordIncidents } from '../incidents/record-incidents';
import { judgeAll } from '../monitoring/judge-all';
import { burstSubject, composeAlert, readNames, type Names } from './compose-alert';
import { holdSilenced } from './hold-deliveries';
import { trackAlerts } from './track-alerts';

/** A silenced event waits, as it does during the mute, and is announced afterwards with any others of its kind. */
async function announceEvents(
  tx: Queries,
  bursts: StoredBurst[],
  { channels, silences, names, nowMs }: { channels: ChannelRecord[]; silences: Silence[]; names: Names; nowMs: number },
): Promise<Message[]> {
  const messages: Message[] = [];
  for (const burst of bursts) {
    const subject = burstSubject(burst, names);
    const scope = { ...subject, sourceId: names.pipelines.get(burst.pipelineId)?.sourceId ?? '' };
    if (!isDue(burst, nowMs) || silenceOf(silences, scope)) continue;
    await markAnnounced(tx, burst);
    for (const channel of channels)
      if (isRoutedTo(channel, scope)) messages.push({ channelId: channel.id, subject, change: 'event' });
  }
  return messages;
}

function scopeOf({ identity, subject }: TrackedAlert): AlertScope {
  return { ...identity, severity: subject.severity };
}

/**
 * One check: records the incidents, sets the findings against what each channel has been told, and queues the
 * difference. All is written in one transaction, so a crash or a second runner can neither repeat a message nor lose it.
 */
export async function checkAlerts(store: Store, judge = judgeAll): Promise<void> {
  // Read first, so that a finding by the old thresholds is never put down to new ones.
  const thresholds = await readThresholds(store.db);
  const judgement = await judge(store);
  await store.transaction(async (tx) => {
    const { mute, nowMs } = await beginCheck(tx);
    await offerRefusedAgain(tx);
    const [known, bursts, unsent] = [await selectAlerts(tx), await selectBursts(tx), await selectUnsent(tx)];
    if (known.size + bursts.length + unsent.length + judgement.findings.length === 0) return;
    const [channels, silences, names] = [await selectChannels(tx), await selectSilences(tx), await readNames(tx)];
    const checked = await trackAlerts(tx, known, { judgement, thresholds, names, nowMs });
    const tracked = await recordIncidents(tx, checked, {
      ...{ known, names, mute, nowMs },
      silenceOf: (alert) => silenceOf(silences, scopeOf(alert)),
      whyUntold(alert) {
        if (channels.length === 0) return 'no channel';
        if (!channels.some((channel) => isRoutedTo(channel, scopeOf(alert)))) return 'not routed';
        return mute && 'muted';
      },
    });
    const tellings = tracked.map((alert) => {
      if (mute) return { alert, messages: [] };
      const scope = scopeOf(alert);
      return tell(alert, channels, (channel) => isRoutedTo(channel, scope) && !silenceOf(silences, scope));
    });
    const messages = [
      ...tellings.flatMap((telling) => telling.messages),
      ...(mute ? [] : await announceEvents(tx, bursts, { channels, silences, names, nowMs })),
    ];
    await insertDeliveries(
      tx,
      messages.map((message) => ({ channelId: message.channelId, alert: composeAlert(message, nowMs) })),
    );
    // After the new messages are queued, so that one which they replace is not sent as well.
    if (unsent.length > 0)
      await holdSilenced(tx, silences, new Map(tracked.map((alert) => [alert.subject.key, alert])), names);
    await replaceAlerts(
      tx,
      tellings.map(({ alert }) => alert).filter((alert) => !isForgotten(alert)),
    );
  });
}
