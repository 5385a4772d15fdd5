import { checkAlerts } from '@/lib/control/alerts/check-alerts';
import { deliverNext } from '@/lib/control/alerts/deliver-alerts';
import { sendHeartbeatIfDue } from '@/lib/control/alerts/heartbeat';
import { closeLiveReadings } from '@/lib/control/live-readings';
import { CHECK_EVERY_MS } from '@/lib/model/alerts/tracking';
import { selectChannels } from '@/lib/store/alert-channels';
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
  #hasNewCheck = false;
  #stopping = false;

  constructor(store: Store, holdsLock: () => boolean) {
    this.#store = store;
    this.#checking = new Loop('Alerts cannot be checked.', async () => {
      if (!holdsLock()) return LOOK_FOR_LOCK_MS;
      // First, so that what is queued goes out even while checks fail.
      await this.#followChannels();
      await checkAlerts(store);
      this.#hasNewCheck = true;
      for (const loop of [this.#heartbeat, ...this.#senders.values()]) loop.wake();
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

  async #followChannels(): Promise<void> {
    const ids = (await selectChannels(this.#store.db)).map(({ id }) => id);
    for (const id of ids) {
      if (this.#senders.has(id) || this.#stopping) continue;
      const send = async (): Promise<number> => ((await deliverNext(this.#store, id)) ? 0 : RETRY_POLL_MS);
      this.#senders.set(id, new Loop(`Alerts to channel ${id} cannot be recorded.`, send));
    }
    for (const [id, sender] of this.#senders) {
      if (ids.includes(id)) continue;
      this.#senders.delete(id);
      void sender.stop();
    }
  }
}
