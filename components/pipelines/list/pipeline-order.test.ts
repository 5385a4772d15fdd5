import { expect, it } from 'vitest';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { arrangePipelines, sortedBy, type ListView } from './pipeline-order';

function pipeline(name: string, state: string, waitingToSyncBytes: number | null, caughtUp = false) {
  const destination = { type: 'postgres', host: 'warehouse.internal', port: 5432, database: 'analytics' };
  const slot = { waitingToSyncBytes };
  return {
    id: 'id',
    name,
    state,
    caughtUp,
    slot,
    destination,
    sourceName: 'Shop',
    publication: 'p',
  } as PipelineSummary;
}

const PIPELINES = [
  pipeline('orders 10', 'running', 900, true),
  pipeline('Orders 9', 'failed', null),
  pipeline('billing', 'stopped', 500),
];
const DEFAULT: ListView = { search: '', sort: 'name', direction: 'ascending' };
const names = (view: Partial<ListView>) => arrangePipelines(PIPELINES, { ...DEFAULT, ...view }).map(({ name }) => name);

it('sorts names as people do', () => {
  expect(names({})).toEqual(['billing', 'Orders 9', 'orders 10']);
});

it('puts the worst status first', () => {
  expect(names(sortedBy('status', DEFAULT))).toEqual(['Orders 9', 'billing', 'orders 10']);
});

it('sorts by the lag that is shown, with unknown last either way', () => {
  const first = sortedBy('lag', DEFAULT);
  expect(names(first)).toEqual(['billing', 'orders 10', 'Orders 9']);
  expect(names(sortedBy('lag', { ...DEFAULT, ...first }))).toEqual(['orders 10', 'billing', 'Orders 9']);
});

it('finds every word in any column, however it was pasted', () => {
  expect(names({ search: ' "ORDERS"  warehouse ' })).toEqual(['Orders 9', 'orders 10']);
  expect(names({ search: 'orders billing' })).toEqual([]);
});
