import { describe, expect, test, vi } from 'vitest';
import { RECEIVER_SECRET, startReceiver } from '@/lib/testing/webhook-receiver';
import { isRefusedAddress } from './address-guard';
import { callUrl } from './call-url';

const POST = { body: '{}' };

describe('the address guard, with no network', () => {
  const stubs = (...addresses: string[]) => ({
    resolve: vi.fn(async () => addresses.map((address) => ({ address, family: address.includes(':') ? 6 : 4 }))),
    connect: vi.fn(async () => ({ statusCode: 200, headers: {} })),
  });

  test('knows link-local addresses in every form, and lets loopback and private ones through', () => {
    const refused = [
      '169.254.0.1',
      '::ffff:169.254.7.7',
      '::ffff:a9fe:707',
      '64:ff9b::a9fe:707',
      'fe80::1%eth0',
      'FEBF::1',
      'fd00:ec2::254',
    ];
    const allowed = ['127.0.0.1', '::1', '10.0.0.1', '192.168.1.1', '169.253.255.255', 'fd00::1'];
    expect([...refused, ...allowed].filter(isRefusedAddress)).toEqual(refused);
  });

  test.each(['169.254.7.7', '2851997447', '0xa9.0376.7.7', '[::ffff:169.254.7.7]', '[fe80::1]', 'hook.test'])(
    'does not connect to %s',
    async (host) => {
      const network = stubs('10.0.0.1', '169.254.7.7');
      expect((await callUrl(`http://${host}/`, POST, network)).error).toMatch(/link-local/);
      expect(network.connect).not.toHaveBeenCalled();
    },
  );

  test('connects to the very addresses that it checked', async () => {
    const network = stubs('10.0.0.1');
    expect((await callUrl('http://hook.test/', POST, network)).error).toBeNull();
    expect(network.resolve).toHaveBeenCalledOnce();
    expect(network.connect).toHaveBeenCalledWith(
      expect.objectContaining({ addresses: [{ address: '10.0.0.1', family: 4 }] }),
    );
  });
});

test('reaches a host by name, follows no redirect, and explains a failure without the URL or the reply', async () => {
  const receiver = await startReceiver();
  expect(await callUrl(receiver.url.replace('127.0.0.1', 'localhost'))).toEqual({ status: 200, error: null });
  receiver.status = 307;
  expect((await callUrl(receiver.url, POST)).error).toBe(
    'The receiver answered HTTP 307. Redirects are not followed, so use the final URL.',
  );
  expect(receiver.calls).toEqual([`GET /${RECEIVER_SECRET}`, `POST /${RECEIVER_SECRET}`]);
  expect((await callUrl(receiver.url.replace('http', 'https'), POST)).error).toMatch(/^The TLS handshake failed/);
  receiver.close();
  expect((await callUrl(receiver.url, POST)).error).toBe('The connection was refused.');
});

test('takes a switch of protocols for a refusal', async () => {
  const receiver = await startReceiver();
  Object.assign(receiver, { status: 101, headers: { connection: 'upgrade', upgrade: 'websocket' } });
  expect(await callUrl(receiver.url, POST)).toEqual({ status: 101, error: 'The receiver answered HTTP 101.' });
  receiver.close();
});

test.each([
  ['30', 30_000],
  ['Wed, 01 Jan 2020 00:02:00 GMT', 120_000],
  ['Tue, 31 Dec 2019 00:00:00 GMT', undefined],
  ['999999999', 3_600_000],
  ['-5', undefined],
  ['soon', undefined],
])('Retry-After: %s asks for %j ms', async (value, retryAfterMs) => {
  const receiver = await startReceiver();
  Object.assign(receiver, { status: 429, headers: { 'retry-after': value, date: 'Wed, 01 Jan 2020 00:00:00 GMT' } });
  expect((await callUrl(receiver.url, POST)).retryAfterMs).toBe(retryAfterMs);
  receiver.close();
});
