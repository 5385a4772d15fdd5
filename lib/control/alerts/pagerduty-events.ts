// PagerDuty's Events API v2, as https://developer.pagerduty.com/docs/events-api-v2-overview describes it.
import { createHash } from 'node:crypto';
import type { Alert } from '@/lib/model/alerts/api';
import type { FieldsOf } from '@/lib/model/alerts/channel-kinds';
import { headline } from '@/lib/model/alerts/wording';
import { tableLabel } from '@/lib/model/tables/table-name';

/** In bytes, which is safe however PagerDuty counts characters. The message's limit keeps an event far below 512 KB. */
const LIMITS = { dedupKey: 255, summary: 1024, message: 16_384 };

function shortened(text: string, bytes: number): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(bytes)).read);
}

function dedupKey({ id, key, change }: Alert): string {
  if (change === 'test') return `test ${id}`;
  return Buffer.byteLength(key) > LIMITS.dedupKey ? createHash('sha256').update(key).digest('hex') : key;
}

/**
 * What to post for an alert, in order. Nothing would ever resolve an incident for one of Tailrace's events, so that is
 * sent as a change event, which pages nobody. For the same reason a test resolves itself.
 */
export function pagerDutyEvents(
  { routingKey, endpoint }: FieldsOf<'pagerduty'>,
  alert: Alert,
): { url: string; event: object }[] {
  const { change, severity, code, message, nextStep, pipeline, source, slot, url, incidentUrl, tables = [] } = alert;
  const payload = {
    summary: shortened(headline(alert), LIMITS.summary),
    source: source ?? 'Tailrace',
    timestamp: alert.at,
    custom_details: { message: shortened(message, LIMITS.message), nextStep, pipeline, slot },
  };
  const links = [
    { href: url, text: 'Open in Tailrace' },
    ...(incidentUrl ? [{ href: incidentUrl, text: 'Open incident' }] : []),
    ...tables.map((table) => ({ href: table.url, text: tableLabel(table) })),
  ];
  if (change === 'event')
    return [{ url: new URL('change/enqueue', endpoint).href, event: { routing_key: routingKey, payload, links } }];
  const keys = { routing_key: routingKey, dedup_key: dedupKey(alert) };
  const resolve = { ...keys, event_action: 'resolve' };
  const trigger = {
    ...keys,
    event_action: 'trigger',
    payload: { ...payload, severity, class: code, component: pipeline ?? slot ?? undefined },
    client: 'Tailrace',
    client_url: url,
    links,
  };
  const events = { fired: [trigger], worsened: [trigger], resolved: [resolve], test: [trigger, resolve] }[change];
  return events.map((event) => ({ url: endpoint, event }));
}
