import { dehydrate, HydrationBoundary, QueryClient } from '@tanstack/react-query';
import type { ReactElement, ReactNode } from 'react';
import type { Page } from '@/lib/model/api/logs';
import type { ApiQuery, PagedQuery } from './queries';

export interface Seed {
  queryKey: readonly unknown[];
  data: unknown;
}

/** Pairs a query with the answer that a page has read on the server. */
export function seed<Data>({ queryKey }: ApiQuery<Data>, data: NoInfer<Data>): Seed {
  return { queryKey, data };
}

export function seedFirstPage<Entry>({ queryKey }: PagedQuery<Entry>, page: Page<NoInfer<Entry>>): Seed {
  return { queryKey, data: { pages: [page], pageParams: [null] } };
}

/** Hands a server page's answers to the hooks below it, so that the first paint has the data. */
export function Prefetched({ seeds, children }: { seeds: Seed[]; children: ReactNode }): ReactElement {
  const client = new QueryClient();
  for (const { queryKey, data } of seeds) client.setQueryData(queryKey, data);
  return <HydrationBoundary state={dehydrate(client)}>{children}</HydrationBoundary>;
}
