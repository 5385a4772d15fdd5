import type { ReactNode } from 'react';
import { currentActor } from '@/app/page-access';
import { Shell } from '@/components/shell/shell';
import { ActorProvider } from '@/lib/client/actor';

export default async function DashboardLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  // With the store down the page fails too, and says so inside the frame.
  const actor = await currentActor().catch(() => null);
  return (
    <ActorProvider actor={actor}>
      <Shell>{children}</Shell>
    </ActorProvider>
  );
}
