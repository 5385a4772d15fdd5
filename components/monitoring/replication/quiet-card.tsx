import type { ReactNode } from 'react';
import { Card } from '@/components/ui/card';
import { IconTile } from '@/components/ui/icon-tile';
import type { SourceReplication } from '@/lib/model/monitoring/api';

interface QuietCardProps {
  icon: ReactNode;
  title: string;
  sources: SourceReplication[];
  children: ReactNode;
}

/** An empty list among others. It claims that there is nothing only of sources that could be read. */
export function QuietCard({ icon, title, sources, children }: QuietCardProps): ReactNode {
  const unread = sources.filter(({ reachable }) => !reachable).length;
  const reach = unread === 0 ? title : `${title} on the sources that can be read`;
  return (
    <Card className="flex items-center gap-3 px-4 py-3.5">
      <IconTile>{icon}</IconTile>
      <div className="min-w-0">
        <p className="font-medium">{unread === sources.length ? 'Unknown until the source can be read' : reach}</p>
        <p className="text-faint">{children}</p>
      </div>
    </Card>
  );
}
