import { formatCountOf } from '@/lib/model/format';
import { listNames, listTables } from '@/lib/model/tables/table-list';
import { awaitsCopy, failedCopies, subscriptionState, type SubscriptionReading } from '../consumers';
import { worstFirst, type Assessment, type Verdict } from './assessment';

const NEXT_STEP = "Read this server's own log, which alone gives the cause. Postgres keeps retrying meanwhile.";

const namesOf = (subscriptions: SubscriptionReading[]): string =>
  listNames(subscriptions.map(({ name }) => `"${name}"`));

function down(retried: SubscriptionReading[], disabled: SubscriptionReading[]): Verdict | undefined {
  const all = [...retried, ...disabled];
  if (all.length === 0) return undefined;
  const enable = `Read this server's own log, which alone gives the cause. With disable_on_error set, Postgres does not retry ${namesOf(disabled)}. Fix the cause, then run this in the source's database.`;
  const statements = disabled.map(({ name }) => `alter subscription "${name.replaceAll('"', '""')}" enable;`);
  return {
    code: 'subscription_down',
    severity: 'warning',
    title: `${formatCountOf(all.length, 'subscription is', 'subscriptions are')} down`,
    message: `No apply worker is running for ${namesOf(all)}, so no changes arrive, and the publisher keeps their WAL.`,
    nextStep: disabled.length > 0 ? `${enable}\n\n${statements.join('\n')}` : NEXT_STEP,
    slot: null,
  };
}

function copyFailing(subscriptions: SubscriptionReading[]): Verdict | undefined {
  if (subscriptions.length === 0) return undefined;
  return {
    code: 'subscription_copy_failing',
    severity: 'warning',
    title: `${formatCountOf(subscriptions.length, 'subscription')} cannot finish copying`,
    message: `The first copy of ${listTables(subscriptions.flatMap(failedCopies))} has failed in ${namesOf(subscriptions)}. A table gets no changes until its copy succeeds.`,
    nextStep: NEXT_STEP,
    slot: null,
  };
}

/** Null where there are some that could not be read. One that is disabled with no sign of an error was meant to stop. */
export function assessSubscriptions(subscriptions: SubscriptionReading[] | null): Assessment {
  if (!subscriptions) return { verdicts: [], openCodes: ['subscription_down', 'subscription_copy_failing'] };
  const inState = (state: string): SubscriptionReading[] =>
    subscriptions.filter((one) => subscriptionState(one) === state);
  const verdicts = worstFirst([down(inState('down'), inState('disabled_on_error')), copyFailing(inState('failing'))]);
  // While a new attempt is running, nothing says that it will end better.
  const isCopying = subscriptions.some(({ enabled, tables }) => enabled && tables.some(awaitsCopy));
  return {
    verdicts,
    openCodes: [...verdicts.map(({ code }) => code), ...(isCopying ? ['subscription_copy_failing'] : [])],
  };
}
