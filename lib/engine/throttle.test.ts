import { expect, test } from 'vitest';
import { Throttle } from './throttle';

const limited = (bytesPerSecond) => Object.assign(new Throttle(), { bytesPerSecond });
const { signal } = new AbortController();

test('a small reading gets its turn while a huge one waits, and lifting the limit ends that wait', async () => {
  const throttle = limited(10_000);
  const huge = throttle.spend(1e12, signal).then(() => 'huge');
  expect(await Promise.race([huge, throttle.spend(1000, signal).then(() => 'small')])).toBe('small');
  throttle.bytesPerSecond = null;
  expect(await huge).toBe('huge');
});

test('a reading that is cancelled leaves no debt for the others', async () => {
  const throttle = limited(10_000);
  await expect(throttle.spend(1e12, AbortSignal.abort())).rejects.toThrow();
  await expect(throttle.spend(1000, signal)).resolves.toBeUndefined();
});
