import type { ReactNode } from 'react';
import { cn } from './class-names';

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
      <div
        aria-hidden
        className="bg-sunken text-faint mb-3 grid size-9 place-items-center rounded-lg border [&_svg]:size-4"
      >
        {icon}
      </div>
      <p className="text-base font-medium wrap-anywhere">{title}</p>
      {children && <div className="text-faint mt-1 max-w-md text-balance wrap-anywhere">{children}</div>}
      {action && <div className="mt-4 flex flex-wrap justify-center gap-2">{action}</div>}
    </div>
  );
}
