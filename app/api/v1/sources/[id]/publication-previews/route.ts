import { route } from '@/app/api/handler';
import { previewPublication } from '@/lib/control/publications/preview-publication';
import { previewPublicationSchema, publicationPreviewSchema } from '@/lib/model/publications/api';

export const POST = route(
  {
    role: 'admin',
    summary: 'Check a publication and get its SQL',
    audit: 'changes nothing',
    params: ['id'],
    body: previewPublicationSchema,
    answer: publicationPreviewSchema,
  },
  ({ store, params, body }) => previewPublication(store, params.id, body),
);
