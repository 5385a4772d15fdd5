import type { PipelineTable } from '@/lib/model/pipelines/api';
import { isThorough } from '@/lib/testing/thorough';
import { audit } from './support/audit';
import { expect, test } from './support/fixtures';
import { findIncident, untilRecorded } from './support/incident';
import { button, notices, open, pipelineStatus, table, tableState } from './support/screen';

test('the sample starts with one click, has troubles caused and cured, and is removed', async ({
  page,
  tailrace,
  browserLog,
}) => {
  // Most of this is spent waiting for checks and retries.
  test.setTimeout(900_000);
  const dialog = page.getByRole('dialog');
  const openControls = () => page.getByRole('button', { name: /Sample controls/ }).click();
  async function useControl(trouble: string, action: string) {
    await openControls();
    await button(dialog.getByRole('listitem', { name: trouble }), action).click();
    await button(dialog, 'Watch the pipeline').click();
  }
  async function recreateSlot() {
    await untilRecorded(page, 'slot is lost');
    await button(notices(page), 'Recreate slot').click();
    await button(dialog, 'Recreate slot').click();
    await expect(pipelineStatus(page)).toHaveText('Running');
  }
  /** While the last lost slot's incident is open, the next one's notice links to that, though no check has seen it yet. */
  async function untilLastLossIsOver() {
    const openTitles = async () =>
      (await tailrace.api('GET', 'incidents?state=open')).entries.map(({ title }) => title).join();
    await expect.poll(openTitles, { timeout: 180_000 }).not.toContain('slot is lost');
  }
  const allLive = page.getByRole('heading', { name: /^Tables 9 live/ });
  await open(page, '/');
  await button(page, 'Try with sample data').click();
  await expect(pipelineStatus(page)).toHaveText('Running');
  await expect(tableState(page, 'payments')).toHaveText('Live');

  await test.step('a rejected table names its constraint', async () => {
    const rejectedTable = dialog.getByRole('listitem', { name: 'Rejected table' });
    await openControls();
    await button(rejectedTable, 'Reject rows').click();
    await expect(rejectedTable).toContainText('Active');
    await audit(page, 'sample controls');
    await button(dialog, 'Watch the pipeline').click();
    await expect(tableState(page, 'payments')).toHaveText('Error');
    await expect(table(page, 'payments')).toContainText('no_wallet_payments');
    await untilRecorded(page, '1 table failed');
    await useControl('Rejected table', 'Accept rows');
    await expect(tableState(page, 'payments')).toHaveText('Live');
    await findIncident(page, '1 table failed', [
      /public\.payments is not being replicated\. /,
      /public\.payments left the Error state/,
    ]);
  });

  await test.step('a lost slot is cured by a repair that touches few rows', async () => {
    const lostSlot = dialog.getByRole('listitem', { name: 'Lost slot' });
    const [{ id }] = await tailrace.api('GET', 'pipelines');
    const readTables = async (): Promise<PipelineTable[]> => (await tailrace.api('GET', `pipelines/${id}`)).tables;
    await expect(allLive).toBeVisible();
    await openControls();
    await expect(dialog.getByRole('listitem', { name: 'Switchover' })).toContainText(/slot is (lost|synchronised)/);
    await button(lostSlot, 'Lose slot').click();
    const walBudget = dialog.getByRole('listitem', { name: 'WAL budget' });
    await expect(walBudget).toContainText('The pipeline has no usable slot now.');
    await expect(button(walBudget, 'Run out budget')).toBeDisabled();
    await button(dialog, 'Watch the pipeline').click();
    await expect(notices(page)).toContainText(/removed WAL/);
    await untilRecorded(page, 'slot is lost');
    await button(notices(page), 'Recreate slot').click();
    await expect(dialog).toContainText(/To compare.*9 tables/);
    await button(dialog, 'Recreate slot').click();
    await expect(table(page, 'page_views')).toContainText(/Repaired .*: [1-9][\d,]* added/);
    await expect(table(page, 'categories')).toContainText(/Repaired .*: no row differed/);
    await expect.poll(async () => (await readTables()).filter(({ lastRepair }) => lastRepair)).toHaveLength(9);
    const repairs = (await readTables()).map(({ lastRepair }) => lastRepair!);
    const touched = repairs.reduce((sum, { added, changed, removed }) => sum + added + changed + removed, 0);
    const compared = repairs.reduce((sum, { rowsCompared }) => sum + rowsCompared, 0);
    expect(touched / compared).toBeLessThan(0.1);
    await findIncident(page, 'slot is lost', [/removed WAL/, /Asked for the lost slot/, /Recreating the lost slot/]);
  });

  await test.step('a write burst is put down to its table and to the destination', async () => {
    await useControl('Write burst', 'Start burst');
    await expect(notices(page)).toContainText(/Lag is growing: a write burst.*public\.page_views: \d+% of changes/);
    await untilRecorded(page, 'Lag is growing');
    await useControl('Write burst', 'End burst');
    await findIncident(page, 'Lag is growing', [/public\.page_views: \d+% of changes/, /Lag peaked at \d+/]);
  });

  await test.step('an outage is put down to the destination', async () => {
    await useControl('Destination outage', 'Cut connection');
    await expect(pipelineStatus(page)).toHaveText('Failed');
    await expect(notices(page)).toContainText(/destination.*Next retry/);
    await untilRecorded(page, 'The pipeline is failing');
    await useControl('Destination outage', 'Restore connection');
    await expect(pipelineStatus(page)).toHaveText('Running');
    await findIncident(page, 'The pipeline is failing', [/failed\. .*destination/, /recovered/]);
  });

  // These two take minutes. lost-slot.spec.ts and replicas-and-slots.spec.ts have their screens, and lib/sample their controls.
  if (isThorough) {
    await test.step('a slot that was dropped is put down to the WAL budget', async () => {
      await untilLastLossIsOver();
      await useControl('WAL budget', 'Run out budget');
      await expect(notices(page)).toContainText(/Tailrace dropped it .* past the WAL budget/, { timeout: 180_000 });
      await recreateSlot();
      await findIncident(page, 'slot is lost', [/dropped to protect the source's disk/, /Asked for the lost slot/]);
      await expect(allLive).toBeVisible();
    });

    await test.step('a switchover is named as the reason for a lost slot, or passes with none', async () => {
      await untilLastLossIsOver();
      await openControls();
      const switchover = dialog.getByRole('listitem', { name: 'Switchover' });
      const keepsSlot = (await switchover.innerText()).includes('slot is synchronised');
      await button(switchover, 'Switch over').click();
      await button(dialog, 'Watch the pipeline').click();
      if (keepsSlot) {
        // It may be over between two checks, and then only the activity has it.
        await page.getByRole('tab', { name: 'Activity' }).click();
        await expect(page.getByRole('list', { name: 'Activity' })).toContainText(
          'It has the slot, so replication goes on',
        );
        return;
      }
      await expect(notices(page)).toContainText('Another server has become the primary');
      await recreateSlot();
      await findIncident(page, 'slot is lost', [/Another server has become the primary/, /Asked for the lost slot/]);
      await expect(allLive).toBeVisible();
    });
  }

  // A poll that is under way may find the pipeline gone.
  browserLog.expectStatus(404);
  await openControls();
  await button(dialog, 'Remove sample').click();
  await button(page.getByRole('dialog', { name: 'Remove sample' }), 'Remove sample').click();
  await expect(button(page, 'Try with sample data')).toBeEnabled();
});
