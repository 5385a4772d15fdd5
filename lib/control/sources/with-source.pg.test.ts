import { expect, test } from 'vitest';
import { eventually } from '@/lib/testing/eventually';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { SOURCE_WORK_LIMIT, withSource } from './with-source';

test('a flood of requests gets a few connections to a source, and past its queue a quick refusal', async () => {
  const installation = await TestInstallation.open();
  const { sourceId } = await installation.request(await newShop());
  const { atOnce, waiting } = SOURCE_WORK_LIMIT;
  let [connected, release] = [0, undefined];
  const held = new Promise((resolve) => (release = resolve));
  const outcomes = [];
  const requests = Array.from({ length: atOnce + waiting + 1 }, () =>
    withSource(installation.store, sourceId, () => (connected++, held)).then(
      () => outcomes.push('done'),
      ({ status }) => outcomes.push(status),
    ),
  );
  await eventually(() => expect([connected, outcomes]).toEqual([atOnce, [429]]));
  release();
  await Promise.all(requests);
  expect(outcomes.filter((outcome) => outcome === 'done')).toHaveLength(atOnce + waiting);
});
