import { expect, test } from 'vitest';
import { decryptSecret, encryptSecret } from './secrets';

const KEY = 'the right key, long enough';

test.each(['', 'hunter2', '\uFEFFpäss 🔑'])('gives back %j, from a different text each time', (secret) => {
  const encrypted = encryptSecret(secret, KEY);
  expect(decryptSecret(encrypted, KEY)).toBe(secret);
  expect(encryptSecret(secret, KEY)).not.toBe(encrypted);
});

test('refuses another key, a changed text and a shortened one', () => {
  const encrypted = encryptSecret('hunter2', KEY);
  const changed = encrypted.slice(0, -4) + (encrypted.at(-4) === 'A' ? 'B' : 'A') + encrypted.slice(-3);
  expect(() => decryptSecret(encrypted, 'another key, just as long')).toThrow('cannot be decrypted');
  expect(() => decryptSecret(changed, KEY)).toThrow('cannot be decrypted');
  expect(() => decryptSecret(encrypted.slice(0, 25), KEY)).toThrow('cannot be decrypted');
});
