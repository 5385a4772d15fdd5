import type { ReactNode } from 'react';
import { cn } from '@/components/ui/class-names';

/** A mill wheel, and the water that runs away from it. */
export function Mark({ className }: { className?: string }): ReactNode {
  return (
    <svg aria-hidden viewBox="0 0 32 32" className={cn('size-6 shrink-0', className)}>
      <rect width="32" height="32" rx="8" className="fill-primary" />
      <g fill="none" stroke="#fff" strokeWidth="2" strokeLinecap="round" strokeLinejoin="round">
        <circle cx="16" cy="13.5" r="7" />
        <path d="M9 13.5h14M12.5 7.4l7 12.2m0-12.2-7 12.2" strokeWidth="1.5" />
        <path d="M6 25q2.5-2 5 0t5 0 5 0 5 0" />
      </g>
    </svg>
  );
}

export function Logo(): ReactNode {
  return (
    <span className="inline-flex items-center gap-2 text-[0.9375rem] font-semibold tracking-tight">
      <Mark />
      Tailrace
    </span>
  );
}
