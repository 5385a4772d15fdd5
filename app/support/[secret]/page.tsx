import { createLoader, type SearchParams } from 'nuqs/server';
import type { ReactNode } from 'react';
import { orNotFound } from '@/app/page-access';
import { SupportScreen } from '@/components/share/support-screen';
import { SUPPORT_VIEW } from '@/components/share/support-view-state';
import { Prefetched, seed } from '@/lib/client/prefetched';
import { supportQuery } from '@/lib/client/queries';
import { appStore } from '@/lib/control/app-store';
import { readSupportView } from '@/lib/control/read-support-view';

interface Props {
  params: Promise<{ secret: string }>;
  searchParams: Promise<SearchParams>;
}

const loadView = createLoader(SUPPORT_VIEW);

export default async function SupportPage({ params, searchParams }: Props): Promise<ReactNode> {
  const { secret } = await params;
  const { range } = await loadView(searchParams);
  const view = await orNotFound(readSupportView(appStore(), secret, range));
  return (
    <Prefetched seeds={[seed(supportQuery(secret, range), view)]}>
      <SupportScreen secret={secret} />
    </Prefetched>
  );
}
