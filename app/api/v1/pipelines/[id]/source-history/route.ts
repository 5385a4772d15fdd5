import { readRoute } from '@/app/api/handler';
import { compareSourceHistory } from '@/lib/control/failover/compare-source-history';
import { sourceHistorySchema } from '@/lib/model/failover/api';

// Each request takes one of the source's WAL senders for a moment, so it is not open to viewers.
export const GET = readRoute(
  {
    role: 'operator',
    summary: 'Read whether the source has all that the destination was fed',
    params: ['id'],
    answer: sourceHistorySchema,
  },
  ({ store, params }) => compareSourceHistory(store, params.id),
);
