import { ChevronRight } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { cn } from './class-names';

/** Labelled values, one a line. Takes Details. */
export function DetailList({ className, ...rest }: ComponentProps<'dl'>): ReactNode {
  return <dl className={cn('@container divide-y', className)} {...rest} />;
}

export function Detail({ label, children }: { label: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div className="grid gap-x-4 gap-y-0.5 px-4 py-2.5 @sm:grid-cols-[minmax(0,min(45%,16rem))_1fr]">
      <dt className="text-faint">{label}</dt>
      <dd className="min-w-0 wrap-anywhere">{children}</dd>
    </div>
  );
}

export function Disclosure({
  summary,
  children,
  ...rest
}: ComponentProps<'details'> & { summary: ReactNode }): ReactNode {
  return (
    <details {...rest}>
      <summary className="text-muted hover:text-foreground flex w-fit list-none items-center gap-1 rounded-xs font-medium">
        <ChevronRight aria-hidden className="size-3.5 shrink-0 transition-transform [[open]>summary>&]:rotate-90" />
        {summary}
      </summary>
      <div className="mt-2">{children}</div>
    </details>
  );
}
