import { startStandby } from '@/lib/testing/standby-server';
import { audit, auditDialog } from './support/audit';
import { expect, test } from './support/fixtures';
import { button, open } from './support/screen';

test('with no pipeline, a standby is followed until it is dismissed, and an idle slot is dropped', async ({
  page,
  tailrace,
  shop: { sourceServer, source },
}) => {
  const dialog = page.getByRole('dialog');
  const standby = await startStandby(sourceServer, 'reports');
  await source.query(`select pg_create_logical_replication_slot('debezium', 'pgoutput')`);
  await tailrace.api('POST', 'sources', { name: 'Shop', connectionString: source.url });
  try {
    await standby.admin.query('select pg_wal_replay_pause()');
    await source.query(`select pg_logical_emit_message(true, 'test', repeat('x', 3 * 1024 * 1024))`);
    await open(page, '/database/replication');
    await expect(page.getByRole('table', { name: 'Read replicas' })).toContainText(/reports.*Streaming.*3(\.\d)? MB/);
    await expect(page.getByRole('list', { name: 'Fed by Shop' }).getByRole('listitem')).toHaveText([
      /Streaming.*MB.*reports/,
      /Not connected.*MB.*debezium/,
    ]);
    await audit(page, 'replicas, slots and diagram');
    await auditDialog(page, 'attach a consumer', () => button(page, 'Attach a consumer').click());

    await page.getByRole('list', { name: 'Fed by Shop' }).getByRole('link', { name: 'reports' }).press('Enter');
    await expect(page.getByRole('figure', { name: 'Lag chart' })).toContainText(/Replay 3(\.\d)? MB/);
  } finally {
    await standby.destroy();
  }
  await expect(page.getByRole('status', { name: 'Replica state' })).toHaveText('Disconnected');
  await audit(page, 'a replica');
  await button(page, 'Dismiss replica').click();
  await audit(page, 'dismiss a replica');
  await button(dialog, 'Dismiss replica').click();
  await expect(page.getByText('No read replicas')).toBeVisible();

  await page.getByRole('link', { name: /^Shop Primary/ }).click();
  await expect(page.getByRole('group', { name: 'Slots in use' })).toContainText('1 of 200');
  await audit(page, 'a source');

  await page.getByRole('table', { name: 'Slots' }).getByRole('link', { name: 'debezium' }).click();
  await expect(page.getByRole('group', { name: 'Slot status' })).toContainText('Reserved');
  await audit(page, 'a slot');
  await button(page, 'Drop slot').click();
  await expect(button(dialog, 'Drop slot')).toBeDisabled();
  await audit(page, 'drop a slot');
  await dialog.getByRole('textbox').fill('debezium');
  await button(dialog, 'Drop slot').click();
  await expect(page.getByText('No other slots or subscriptions')).toBeVisible();
  expect(await source.query('select from pg_replication_slots')).toEqual([]);
});
