import { readRoute, route } from '@/app/api/handler';
import { currentThresholds, updateThresholds } from '@/lib/control/alerts/alert-settings';
import { updateThresholdsSchema } from '@/lib/model/alerts/api';
import { thresholdFieldsSchema } from '@/lib/model/alerts/thresholds';

export const GET = readRoute(
  { role: 'viewer', summary: 'Read the thresholds of findings', answer: thresholdFieldsSchema },
  ({ store }) => currentThresholds(store),
);

export const PATCH = route(
  {
    role: 'admin',
    summary: 'Change thresholds',
    audit: 'alerts.set_thresholds',
    body: updateThresholdsSchema,
    answer: thresholdFieldsSchema,
  },
  ({ store, body }) => updateThresholds(store, body),
);
