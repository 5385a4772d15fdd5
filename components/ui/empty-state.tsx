import type { ReactNode } from 'react';
import { cn } from './class-names';
import { IconTile } from './icon-tile';

interface EmptyStateProps {
  icon: ReactNode;
  title: ReactNode;
  /** Buttons. */
  action?: ReactNode;
  className?: string;
  children?: ReactNode;
}

export function EmptyState({ icon, title, action, className, children }: EmptyStateProps): ReactNode {
  return (
    <div className={cn('flex flex-col items-center px-6 py-12 text-center', className)}>
      <IconTile>{icon}</IconTile>
      <p className="mt-3 text-base font-medium wrap-anywhere">{title}</p>
      {children && <div className="text-faint mt-1 max-w-md text-balance wrap-anywhere">{children}</div>}
      {action && <div className="mt-4 flex flex-wrap justify-center gap-2">{action}</div>}
    </div>
  );
}
