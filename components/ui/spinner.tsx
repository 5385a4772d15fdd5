import { LoaderCircle } from 'lucide-react';
import type { ReactNode } from 'react';
import { cn } from './class-names';

export function Spinner({ className }: { className?: string }): ReactNode {
  return <LoaderCircle aria-hidden className={cn('size-3.5 shrink-0 animate-spin', className)} />;
}
