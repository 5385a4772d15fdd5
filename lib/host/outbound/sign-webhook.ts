// The symmetric scheme of Standard Webhooks (https://www.standardwebhooks.com), for which receivers have libraries.
import { createHmac } from 'node:crypto';
import { SIGNING_SECRET_PREFIX } from '@/lib/model/api/outbound';
import type { Post } from './call-url';

/** Sign each attempt anew, with the same `id`: receivers refuse an old timestamp, and know a repeat by its ID. */
export function signWebhook(secret: string, id: string, body: Post['body']): Post {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const key = Buffer.from(secret.slice(SIGNING_SECRET_PREFIX.length), 'base64');
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.`).update(body).digest('base64');
  return {
    body,
    headers: { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': `v1,${signature}` },
  };
}
