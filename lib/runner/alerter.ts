import { sendHeartbeatIfDue } from '@/lib/control/alerts/alert-settings';
import { checkAlerts } from '@/lib/control/alerts/check-alerts';
import { deliverNext } from '@/lib/control/alerts/deliver-alerts';
import { closeLiveReadings } from '@/lib/control/monitoring/live-readings';
import { CHECK_EVERY_MS } from '@/lib/model/alerts/tracking';
import { selectChannels } from '@/lib/store/alerts/channels';
import type { Store } from '@/lib/store/store';
import { Loop } from './loop';

const LOOK_FOR_LOCK_MS = 1000;
const RETRY_POLL_MS = 1000;
const UNTIL_WOKEN_MS = 3_600_000;

/** Checks the findings while this runner holds the lock. Each channel has its own loop, so a dead one slows no other. */
export class Alerter {
  readonly #store: Store;
  readonly #checking: Loop;
  readonly #heartbeat: Loop;
  readonly #senders = new Map<string, Loop>();
  /** The channels that had messages waiting at the last check. */
  #waiting = new Set<string>();
  #hasNewCheck = false;
  #stopping = false;

  constructor(store: Store, holdsLock: () => boolean) {
    this.#store = store;
    this.#checking = new Loop('Alerts cannot be checked.', async () => {
      if (!holdsLock()) return LOOK_FOR_LOCK_MS;
      // What is queued goes out even while checks fail.
      await checkAlerts(store).finally(() => this.#followChannels());
      this.#hasNewCheck = true;
      this.#heartbeat.wake();
      return CHECK_EVERY_MS;
    });
    this.#heartbeat = new Loop('The heartbeat cannot be sent.', async () => {
      const isHealthy = this.#hasNewCheck;
      this.#hasNewCheck = false;
      if (isHealthy) await sendHeartbeatIfDue(store);
      return UNTIL_WOKEN_MS;
    });
  }

  /** Lets a message on its way arrive and be recorded, or it would be sent again. */
  async stop(): Promise<void> {
    this.#stopping = true;
    await Promise.all([this.#checking, this.#heartbeat, ...this.#senders.values()].map((loop) => loop.stop()));
    closeLiveReadings(this.#store);
  }

  async #send(channelId: string): Promise<number> {
    if (await deliverNext(this.#store, channelId)) return 0;
    return this.#waiting.has(channelId) ? RETRY_POLL_MS : UNTIL_WOKEN_MS;
  }

  async #followChannels(): Promise<void> {
    const channels = await selectChannels(this.#store.db);
    const ids = channels.map(({ id }) => id);
    this.#waiting = new Set(channels.filter(({ waitingCount }) => waitingCount > 0).map(({ id }) => id));
    for (const id of this.#stopping ? [] : this.#waiting) {
      const sender = this.#senders.get(id);
      if (sender) sender.wake();
      else this.#senders.set(id, new Loop(`Alerts to channel ${id} cannot be recorded.`, () => this.#send(id)));
    }
    for (const [id, sender] of this.#senders) {
      if (ids.includes(id)) continue;
      this.#senders.delete(id);
      void sender.stop();
    }
  }
}
