import { download, readRoute } from '@/app/api/handler';
import { readSupportBundle } from '@/lib/control/support/read-support-bundle';
import { supportViewSchema } from '@/lib/model/support/api';

export const GET = readRoute(
  { role: 'viewer', summary: 'Download the support bundle', params: ['id'], answer: supportViewSchema },
  async ({ store, params }) => {
    const bundle = await readSupportBundle(store, params.id);
    return download(
      JSON.stringify(bundle, null, 2),
      `tailrace-support-${bundle.pipeline.id}`,
      'json',
      'application/json',
    );
  },
);
