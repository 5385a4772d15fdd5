import type { ReactNode } from 'react';
import { cn } from './class-names';

/** Holds the place of something on its first load. Never for a refresh. */
export function Skeleton({ className }: { className?: string }): ReactNode {
  return <div aria-hidden className={cn('bg-hover h-4 animate-pulse rounded-sm', className)} />;
}
