import { audit } from './support/audit';
import { expect, PIPELINE_NAME, test } from './support/dashboard-fixtures';
import { press } from './support/keyboard';
import { button, choose, download, open, reload } from './support/screen';

test('the audit log tells who changed a pipeline that is gone, and a name passes for nobody', async ({
  page,
  tailrace: { api, origin },
  pipeline: { id, path },
}) => {
  const impostor = await api('POST', 'tokens', { name: 'Tailrace', role: 'admin' });
  const marked = `Tailrace token ${impostor.id.slice(0, 8)}`;
  await fetch(`${origin}/api/v1/pipelines/${id}`, {
    method: 'PATCH',
    headers: { authorization: `Bearer ${impostor.token}` },
    body: JSON.stringify({ settings: { batchWaitMs: 4321 } }),
  });
  await api('DELETE', `tokens/${impostor.id}`);
  await open(page, `${path}?tab=activity`);
  await expect(page.getByRole('list', { name: 'Activity' }).getByRole('listitem').first()).toContainText(marked);

  await page.getByRole('link', { name: 'Audit log' }).click();
  const entries = page.getByRole('list', { name: 'Audit entries' }).getByRole('listitem');
  await expect(entries.filter({ hasText: 'Signed in' })).toContainText('admin token');
  await api('DELETE', `pipelines/${id}`);
  await expect(entries.first()).toContainText(`${PIPELINE_NAME} Deleted the pipeline.`);

  const edit = entries.filter({ hasText: 'Edited the pipeline' });
  await expect(edit).toContainText(marked);
  await press(edit.getByRole('button'));
  await expect(edit.getByRole('row').last()).toHaveText(/^settings\.batchWaitMs\d+4321$/);
  await audit(page, 'audit log');

  await press(button(edit, 'Only about this pipeline'));
  await expect(entries).toHaveCount(3);
  await press(button(edit, 'Only by this token'));
  await expect(page).toHaveURL(new RegExp(`actor=${impostor.id}`));
  await reload(page);
  await expect(entries).toHaveCount(1);
  const lines = (await download(page, 'Download')).trim().split('\r\n');
  expect(lines).toEqual([expect.stringMatching(/^at,/), expect.stringContaining('4321')]);

  await choose(page, 'Kind', 'Source');
  await expect(page.getByText('No entries match')).toBeVisible();
  await press(button(page, 'Clear filters'));
  await expect(entries.filter({ hasText: 'Connected the source.' })).toBeVisible();
});
