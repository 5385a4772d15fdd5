import { expect, it } from 'vitest';
import { splitIdentifiers } from './sentence';

it('picks out tables and settings, without the full stop after them', () => {
  expect(splitIdentifiers('Raise max_wal_size for public.order_items.')).toEqual([
    'Raise ',
    'max_wal_size',
    ' for ',
    'public.order_items',
    '.',
  ]);
});

it('leaves sentences and figures alone', () => {
  expect(splitIdentifiers('It failed. It kept 1.5 GB.')).toHaveLength(1);
});
