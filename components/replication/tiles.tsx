import type { ReactNode } from 'react';
import { Card } from '@/components/ui/card';
import { cn } from '@/components/ui/class-names';
import { Explained } from '@/components/ui/tooltip';

/** A page's leading figures. `className` sets the columns. */
export function Tiles({
  label,
  className,
  children,
}: {
  label: string;
  className: string;
  children: ReactNode;
}): ReactNode {
  return (
    <section aria-label={label} className="@container">
      <Card>
        <div className={cn('bg-line grid grid-cols-2 gap-px', className)}>{children}</div>
      </Card>
    </section>
  );
}

interface TileProps {
  label: string;
  meaning: string;
  /** Under the figure. */
  note?: ReactNode;
  children: ReactNode;
}

export function Tile({ label, meaning, note, children }: TileProps): ReactNode {
  return (
    <div role="group" aria-label={label} className="bg-surface min-w-0 py-3 pr-2 pl-4 whitespace-nowrap">
      <p className="text-faint text-xs">
        <Explained explanation={meaning}>{label}</Explained>
      </p>
      <p className="mt-1.5 flex h-6 items-center text-lg font-medium tracking-tight">{children}</p>
      {note && <p className="text-faint truncate text-xs">{note}</p>}
    </div>
  );
}
