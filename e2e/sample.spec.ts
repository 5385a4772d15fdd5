import { audit } from './support/audit';
import { expect, test } from './support/fixtures';
import { button, open, pipelineStatus, table, tableState } from './support/screen';

test('the sample starts with one click, has a trouble caused and cured, and is removed', async ({
  page,
  browserLog,
}) => {
  const dialog = page.getByRole('dialog');
  const rejectedTable = dialog.getByRole('listitem', { name: 'Rejected table' });
  await open(page, '/');
  await button(page, 'Try with sample data').click();
  await expect(pipelineStatus(page)).toHaveText('Running');
  await expect(tableState(page, 'payments')).toHaveText('Live');

  await button(page, 'Sample controls').click();
  await button(rejectedTable, 'Reject rows').click();
  await expect(rejectedTable).toContainText('Active');
  await audit(page, 'sample controls');
  await button(dialog, 'Watch the pipeline').click();
  await expect(tableState(page, 'payments')).toHaveText('Error');
  await expect(table(page, 'payments')).toContainText('no_wallet_payments');

  await page.getByRole('button', { name: /Sample controls/ }).click();
  await button(rejectedTable, 'Accept rows').click();
  await button(dialog, 'Watch the pipeline').click();
  await expect(tableState(page, 'payments')).toHaveText('Live', { timeout: 90_000 });

  // A poll that is under way may find the pipeline gone.
  browserLog.expectStatus(404);
  await page.getByRole('button', { name: /Sample controls/ }).click();
  await button(dialog, 'Remove sample').click();
  await button(page.getByRole('dialog', { name: 'Remove sample' }), 'Remove sample').click();
  await expect(button(page, 'Try with sample data')).toBeEnabled();
});
