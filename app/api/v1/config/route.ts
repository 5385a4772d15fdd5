import { download, readRoute } from '@/app/api/handler';
import { exportConfig } from '@/lib/control/config/export-config';
import { getConfig } from '@/lib/host/config';

export const GET = readRoute(
  { role: 'admin', summary: 'Export the configuration', produces: 'application/yaml' },
  async ({ store }) =>
    download(await exportConfig(store, getConfig().publicUrl), 'tailrace', 'yaml', 'application/yaml; charset=utf-8'),
);
