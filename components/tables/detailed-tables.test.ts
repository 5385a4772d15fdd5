import { expect, it } from 'vitest';
import type { PipelineTable } from '@/lib/model/pipelines/api';
import { detailedTables, repeatedFailures } from './detailed-tables';

function table(name: string, state: string, slot?: string) {
  return { name, state, error: null, copy: null, slot: slot ? { name: slot } : null } as PipelineTable;
}

it('shows every slot, but a shared one again only for a table with news of its own', () => {
  const tables = [
    table('a', 'copied', 'one'),
    table('b', 'queued', 'one'),
    table('c', 'paused', 'one'),
    table('d', 'queued', 'two'),
    table('e', 'live'),
  ];
  expect([...detailedTables(tables)].map(({ name }) => name)).toEqual(['a', 'c', 'd']);
});

it('folds a failure only below another of its kind', () => {
  const tables = ['rejected', 'locked', 'rejected', null, null].map((code, name) => ({
    name,
    error: code && { code },
  }));
  expect([...repeatedFailures(tables)].map(({ name }) => name)).toEqual([2]);
});
