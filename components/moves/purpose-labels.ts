import type { Purpose } from '@/lib/model/moves/purpose';

export const PURPOSE_LABELS: Record<Purpose, { label: string; description: string }> = {
  report: {
    label: 'A reporting copy',
    description: 'Tables for people to query, kept in step for as long as the pipeline runs.',
  },
  move: {
    label: 'Moving the database',
    description: 'The whole schema and its rows, then a cutover. For a major upgrade or a new provider.',
  },
};
