import { startReceiver } from '@/lib/testing/webhook-receiver';
import { audit } from './support/audit';
import { expect, test } from './support/fixtures';
import { findIncident } from './support/incident';
import { press } from './support/keyboard';
import {
  button,
  choose,
  field,
  metric,
  notices,
  open,
  pickFromMenu,
  pipelineStatus,
  stopPipeline,
  table,
  tableState,
} from './support/screen';
import { configure, slotStatusAfterCheckpoint, writeWalSegments } from './support/trouble';

test('a slot is lost to its WAL budget and to the source’s limit, and is recreated in both ways', async ({
  page,
  stranger,
  pipeline,
  tailrace: { api },
  shop: { sourceServer, source, destination },
}) => {
  const status = metric(page, 'Slot status');
  const retention = metric(page, 'WAL retention remaining');
  const budget = metric(page, 'WAL budget');
  const dialog = page.getByRole('dialog');
  let incidentPath = '';
  const firstName = () => destination.value('select name from users where id = 1');

  await test.step('stopped, it nears its WAL budget, which one click raises', async () => {
    await open(page, pipeline.path);
    await expect(status).toHaveText('Reserved');
    await expect(budget).toHaveText(/ of 8\sGB$/);
    await api('PATCH', `pipelines/${pipeline.id}`, { settings: { maxWalBytes: 16 * 2 ** 20 } });
    await press(button(page, 'Stop pipeline'));
    await expect(dialog).toContainText(/The WAL budget is 16\sMB\. Past the budget the slot is dropped/);
    await press(button(dialog, 'Stop pipeline'));
    await expect(pipelineStatus(page)).toHaveText('Stopped');
    await source.query(`update users set name = 'missed' where id = 1`);
    await writeWalSegments(sourceServer, 13);
    await expect(notices(page)).toContainText(/% of the WAL budget of 16\sMB/);
    await notices(page)
      .getByRole('button', { name: /^Raise budget to 128\sMB$/ })
      .dblclick();
    await expect(budget).toHaveText(/ of 128\sMB$/);
    await expect(retention).toHaveText('Unlimited');
  });

  await test.step('past the budget, its slot is dropped, and the page says why', async () => {
    await writeWalSegments(sourceServer, 128);
    await expect(notices(page)).toContainText(/past the WAL budget of 128\sMB/);
    // A runner waits some seconds before it drops the slot.
    await audit(page, 'a slot past its budget');
    await expect(status).toHaveText('Lost');
    await expect(notices(page)).toContainText(/Tailrace dropped it .* past the WAL budget of 128\sMB/);
    await expect(notices(page)).not.toContainText(/attempt|retry/);
    await expect(button(notices(page), 'Recreate slot')).toBeVisible();
    const title = notices(page).getByRole('paragraph').filter({ hasText: 'slot is lost' });
    incidentPath = (await title.getByRole('link', { name: 'Open incident' }).getAttribute('href'))!;
  });

  await test.step('its alert is silenced, while another gets through', async () => {
    await source.query(`select pg_create_physical_replication_slot('spare_' || n)
      from generate_series(2, current_setting('max_replication_slots')::int) n`);
    const pager = await startReceiver();
    const heard = () => pager.accepted.map(({ code }) => code);
    await press(button(notices(page).locator('> *').filter({ hasText: 'slot is lost' }), 'Silence alert'));
    await expect(dialog).toContainText('This alert tells of danger to the source');
    await field(dialog, 'Reason').fill('Recreating it tonight');
    await audit(page, 'silence an alert');
    await press(button(dialog, 'Silence alert'));
    await expect(notices(page)).toContainText(/“A slot is lost” is silenced until .*Recreating it tonight/);

    const channel = await api('POST', 'alert-channels', { name: 'On call', type: 'webhook', url: pager.url });
    await expect.poll(heard).toContain('slots_running_out');
    expect(await api('GET', 'alerts/deliveries')).not.toContainEqual(
      expect.objectContaining({ alert: expect.objectContaining({ code: 'slot_lost' }) }),
    );
    await press(button(notices(page), 'End silence'));
    await expect.poll(heard).toContain('slot_lost');
    await api('DELETE', `alert-channels/${channel.id}`);
    await pager.close();
    await source.query(
      `select pg_drop_replication_slot(slot_name) from pg_replication_slots where slot_name ~ '^spare_'`,
    );
  });

  await test.step('startup is blocked, and Recreate slot cures it once, by keyboard', async () => {
    await press(button(page, 'Start pipeline'));
    await expect(pipelineStatus(page)).toHaveText('Failed');
    expect(await firstName()).toBe('user 1');
    await press(button(notices(page), 'Recreate slot'));
    await expect(dialog.getByRole('list', { name: 'Affected tables' }).getByRole('listitem')).toHaveText([
      /Repair/,
      /Repair/,
    ]);
    await audit(page, 'recreate a slot');
    await press(button(dialog, 'Recreate slot'));
    await expect.poll(firstName).toBe('missed');
    await expect(status).toHaveText('Reserved');
    await expect(tableState(page, 'orders')).toHaveText('Live');
    await expect(tableState(page, 'users')).toHaveText('Live');
    await expect(table(page, 'users')).toContainText(/Repaired .*: 0 added, 1 changed, 0 removed/);
    await expect(table(page, 'orders')).toContainText(/Repaired .*: no row differed/);
    const markdown = await findIncident(page, 'slot is lost', [
      /dropped to protect the source's disk/,
      /will not retry\. The replication slot is lost\. Tailrace dropped it/,
      /Recreating the lost slot; every table is repaired\. Tailrace dropped it/,
    ]);
    expect(markdown).not.toContain('no longer exists');
  });

  await test.step("the source's own retention runs out while the pipeline is stopped", async () => {
    await stopPipeline(page);
    await source.query(`update users set name = 'missed again' where id = 1`);
    await writeWalSegments(sourceServer, 6);

    await configure(sourceServer, { max_wal_size: '2MB' });
    await expect(status).toHaveText('Extended');
    // Waits out the checkpoint that the small max_wal_size may have begun, which would lose the slot too soon.
    await configure(sourceServer, { max_wal_size: '1GB' });
    await sourceServer.admin.query('checkpoint');
    await configure(sourceServer, { max_slot_wal_keep_size: '1MB' });
    await expect(status).toHaveText('Unreserved');
    await expect(retention).toHaveText('0 B');
    await expect(notices(page)).toContainText(/slot/i);

    await expect.poll(() => slotStatusAfterCheckpoint(sourceServer)).toBe('lost');
    await expect(status).toHaveText('Lost');
    await expect(retention).toHaveText('None');
    await configure(sourceServer, { max_slot_wal_keep_size: '-1' });
  });

  await test.step('this time it is recreated through Advanced settings', async () => {
    await pickFromMenu(page, 'Actions for Shop to warehouse', 'Edit pipeline');
    await choose(page, 'Initial sync', 'All except selected tables');
    await page.getByRole('option', { name: /public\.\s?orders/ }).click();
    await page.getByRole('button', { name: /Advanced settings/ }).click();
    await expect(page.getByRole('combobox', { name: 'Invalidated slot behavior' })).toHaveText('Block startup');
    await choose(page, 'Invalidated slot behavior', 'Recreate slot');
    const effects = page.getByRole('status').filter({ hasText: 'The slot is lost' });
    await expect(effects).toContainText(/1 table would end up empty.*public\.orders/);
    await expect(effects).toBeInViewport({ ratio: 0.99 });

    await expect(field(page, 'WAL budget (GB)')).toHaveValue('128 MB');
    await choose(page, 'WAL budget', 'Auto');
    await expect(page.getByText('Auto would never drop')).toContainText('public.orders is left out');
    await expect(button(page, 'Apply and start pipeline')).toBeDisabled();
    await page.getByRole('radio', { name: 'A figure' }).click();
    await field(page, 'Most WAL to keep').fill('500 mb');
    await button(page, 'Apply and start pipeline').click();
    await expect(budget).toHaveText(/ of 500\sMB$/);

    await expect.poll(firstName).toBe('missed again');
    await expect(tableState(page, 'orders')).toHaveText('Live');
    expect(await destination.value('select count(*)::int from orders')).toBe(0);
  });

  await test.step('the incident is found in the list of all, and opened by support', async () => {
    await press(page.getByRole('tab', { name: 'Incidents' }));
    const incidents = page.getByRole('table', { name: 'Incidents' });
    await expect(incidents).toContainText('slot is lost');
    await page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name: 'Incidents' }).click();
    await expect(page).toHaveURL('/database/incidents');
    await choose(page, 'Severity', 'Critical');
    await expect(page).toHaveURL(/incidents\?severity=critical$/);
    await audit(page, 'incidents');
    await press(incidents.locator(`a[href="${incidentPath}"]`));
    await expect(page.getByRole('status', { name: 'Incident state' })).toHaveText(/Clearing|Recovered/);
    const story = /Began: The replication slot is lost.*Asked for the lost slot to be recreated/s;
    await expect(page.getByRole('list', { name: 'Timeline' })).toContainText(story);
    await audit(page, 'an incident');

    await press(button(page, 'Share'));
    await press(button(dialog, 'Create support link'));
    await open(stranger, await dialog.getByRole('list', { name: 'Support links' }).locator('pre').innerText());
    await expect(stranger.getByRole('list', { name: 'Timeline' })).toContainText(story);
    await stranger.getByRole('link', { name: 'Shop to warehouse' }).click();
    await expect(pipelineStatus(stranger)).toHaveText('Running');
  });
});
