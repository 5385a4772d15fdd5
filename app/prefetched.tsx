import { dehydrate, HydrationBoundary, QueryClient } from '@tanstack/react-query';
import type { ReactElement, ReactNode } from 'react';
import type { ApiQuery, PagedQuery } from '@/lib/client/queries';
import { visibleTo } from '@/lib/model/access/row-values';
import type { Page } from '@/lib/model/monitoring/logs-api';
import { currentActor } from './page-access';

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

/**
 * Hands a server page's answers to the hooks below it, so that the first paint has the data. Pages pass their data this
 * way rather than as props, since this is where row values are kept from viewers.
 */
export async function Prefetched({ seeds, children }: { seeds: Seed[]; children: ReactNode }): Promise<ReactElement> {
  const reader = await currentActor();
  const client = new QueryClient();
  for (const { queryKey, data } of seeds) client.setQueryData(queryKey, visibleTo(reader, data));
  return <HydrationBoundary state={dehydrate(client)}>{children}</HydrationBoundary>;
}
