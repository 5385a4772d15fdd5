import { createLoader } from 'nuqs/server';
import { expect, it } from 'vitest';
import { PIPELINE_VIEW, tableFilter } from './pipeline-view';

const load = createLoader(PIPELINE_VIEW);

it('turns a link into the tables that it showed', () => {
  const filter = tableFilter(load('?search=+orders+&state=error&page=3'));
  expect(filter).toEqual({ search: 'orders', state: 'error', offset: 100, limit: 50 });
});

it.each(['page=0', 'page=-1', 'page=1e9', 'range=2y', 'tab=nothing', 'state=erro', 'search=%00'])(
  'shows the default view for %s',
  (query) => {
    expect(load(`?${query}`)).toEqual(load('?'));
  },
);
