import { subscriptionState, type SubscriptionReading } from '../consumers';
import { formatCountOf } from '../format';
import { listNames } from '../table-list';
import type { Verdict } from './assessment';

/** One that is disabled was meant to stop. */
export function subscriptionsDown(subscriptions: SubscriptionReading[]): Verdict | undefined {
  const names = subscriptions.filter((one) => subscriptionState(one) === 'down').map(({ name }) => `"${name}"`);
  if (names.length === 0) return undefined;
  return {
    code: 'subscription_down',
    severity: 'warning',
    title: `${formatCountOf(names.length, 'subscription is', 'subscriptions are')} down`,
    message: `No apply worker is running for ${listNames(names)}, so no changes arrive, and the publisher keeps their WAL.`,
    nextStep: "Read this server's own log, which alone gives the cause. Postgres keeps retrying meanwhile.",
    slot: null,
  };
}
