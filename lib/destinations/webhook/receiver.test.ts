import { setTimeout as sleep } from 'node:timers/promises';
import { Webhook } from 'standardwebhooks';
import { expect, onTestFinished, test, vi } from 'vitest';
import { generateSigningSecret } from '@/lib/model/api/outbound';
import { eventually } from '@/lib/testing/eventually';
import { RECEIVER_REPLY, RECEIVER_SECRET, startReceiver } from '@/lib/testing/webhook-receiver';
import { Receiver } from './receiver';

vi.mock('node:timers/promises', async (original) => {
  const timers = await original<typeof import('node:timers/promises')>();
  return { ...timers, setTimeout: vi.fn(timers.setTimeout) };
});

async function setUp(maxRequestBytes = 1024 ** 2) {
  const [hook, ended, signingSecret] = [await startReceiver(), new AbortController(), generateSigningSecret()];
  onTestFinished(() => {
    ended.abort();
    hook.close();
  });
  const receiver = new Receiver({ type: 'webhook', url: hook.url, signingSecret, maxRequestBytes }, ended.signal);
  return { hook, receiver, ended, signingSecret };
}

test('requests are signed and limited in size, and a larger event goes alone', async () => {
  const { hook, receiver, signingSecret } = await setUp(100);
  const events = ['é'.repeat(15), 'é'.repeat(15), 'é'.repeat(15), 'x'.repeat(500), 'y'];
  await receiver.send(events.map((event) => [JSON.stringify(event)]));
  const verified = hook.requests.map(({ body, headers }) => new Webhook(signingSecret).verify(body, headers));
  expect(verified).toEqual([events.slice(0, 2), [events[2]], [events[3]], ['y']].map((some) => ({ events: some })));
});

test('a request has a thousand events at most', async () => {
  const { hook, receiver } = await setUp();
  await receiver.send([Array(2001).fill('1')]);
  expect(hook.accepted.map(({ events }) => events.length)).toEqual([1000, 1000, 1]);
});

test('a refused request is sent again as it was, no sooner than asked, and nothing overtakes it', async () => {
  const { hook, receiver } = await setUp();
  Object.assign(hook, { status: 429, headers: { 'retry-after': '0.5' } });
  const startedAtMs = performance.now();
  const sending = Promise.all([receiver.send([['1']]), receiver.send([['2']])]);
  await eventually(() => expect(hook.requests).not.toEqual([]), { everyMs: 1 });
  hook.status = 200;
  await sending;
  expect(performance.now() - startedAtMs).toBeGreaterThan(490);
  expect(hook.accepted).toEqual([{ events: [1] }, { events: [2] }]);
  expect(hook.requests[1].headers['webhook-id']).toBe(hook.requests[0].headers['webhook-id']);
});

test('a limit of requests a minute is waited out, and does not start the work again', async () => {
  const { hook, receiver } = await setUp();
  await receiver.send([['1']]);
  Object.assign(hook, { status: 429, headers: { 'retry-after': '60' } });
  vi.mocked(sleep).mockImplementationOnce(async () => void (hook.status = 200));
  await receiver.send([['2']]);
  expect(vi.mocked(sleep).mock.lastCall[0]).toBe(60_000);
  expect(hook.accepted).toEqual([{ events: [1] }, { events: [2] }]);

  Object.assign(hook, { status: 429, headers: { 'retry-after': '120' } });
  await expect(receiver.send([['3']])).rejects.toThrow('HTTP 429');
});

test.for([
  [429, { 'retry-after': '60' }, 60_000],
  [400, {}, undefined],
  [307, {}, undefined],
  [503, { 'retry-after': '120' }, 120_000],
])('%i fails the pipeline at once, and shows neither the answer nor the URL', async ([status, headers, waitMs]) => {
  const { hook, receiver } = await setUp();
  Object.assign(hook, { status, headers });
  const { diagnosis, details } = await receiver.send([['1']]).catch((error) => error);
  expect(diagnosis).toMatchObject({ code: 'receiver_refused', summary: expect.stringContaining(`HTTP ${status}`) });
  expect(details.retryAfterMs).toBe(waitMs);
  expect(JSON.stringify(diagnosis)).not.toMatch(new RegExp(`${RECEIVER_REPLY}|${RECEIVER_SECRET}`));
  await expect(receiver.send([['2']])).rejects.toThrow();
  expect(hook.calls).toHaveLength(1);
});

test('the end of the session ends a wait, and is never taken for a delivery', async () => {
  const { hook, receiver, ended } = await setUp();
  Object.assign(hook, { status: 503, headers: { 'retry-after': '14' } });
  const sending = receiver.send([['1']]);
  await eventually(() => expect(hook.requests).toHaveLength(1));
  ended.abort();
  await expect(sending).rejects.toThrow();
});
