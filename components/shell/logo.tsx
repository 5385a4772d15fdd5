import type { ReactNode } from 'react';
import { cn } from '@/components/ui/class-names';

/** A mill wheel, and the water that runs away from it. */
export function Mark({ className }: { className?: string }): ReactNode {
  return (
    <svg aria-hidden viewBox="0 0 32 32" className={cn('size-6 shrink-0', className)}>
      <rect width="32" height="32" rx="8" className="fill-primary" />
      <g fill="none" stroke="#fff" strokeWidth="2.2" strokeLinecap="round" strokeLinejoin="round">
        <path d="M19.5 14a6.5 6.5 0 1 0-6.5 6.5H26" />
        <path d="M13 25.2h4.5m4 0H26" opacity=".6" />
      </g>
      <circle cx="13" cy="14" r="2" fill="#fff" />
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
