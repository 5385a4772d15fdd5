import { ArrowDown, ArrowUp, ChevronsUpDown } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { cn } from './class-names';

/** Goes inside a Card, and scrolls sideways where it does not fit. */
export function Table({ label, className, ...rest }: ComponentProps<'table'> & { label: string }): ReactNode {
  return (
    <div role="group" aria-label={label} tabIndex={0} className="relative overflow-x-auto -outline-offset-2">
      <table aria-label={label} className={cn('w-full text-left', className)} {...rest} />
    </div>
  );
}

/** Takes the HeadCells themselves. */
export function TableHead({ className, children }: { className?: string; children: ReactNode }): ReactNode {
  return (
    <thead className={cn('bg-sunken', className)}>
      <tr>{children}</tr>
    </thead>
  );
}

const EDGES = 'px-3 first:pl-4 last:pr-4';

export function HeadCell({ className, ...rest }: ComponentProps<'th'>): ReactNode {
  return (
    <th
      scope="col"
      className={cn(EDGES, 'text-faint h-9 text-xs font-medium whitespace-nowrap', className)}
      {...rest}
    />
  );
}

interface SortableHeadCellProps extends ComponentProps<'th'> {
  /** Null while the table is sorted by another column. */
  direction: 'ascending' | 'descending' | null;
  onSort: () => void;
}

export function SortableHeadCell({ direction, onSort, children, ...rest }: SortableHeadCellProps): ReactNode {
  const Icon = direction ? { ascending: ArrowUp, descending: ArrowDown }[direction] : ChevronsUpDown;
  return (
    <HeadCell aria-sort={direction ?? undefined} {...rest}>
      <button
        type="button"
        onClick={onSort}
        className={cn(
          'group hover:text-foreground inline-flex h-6 items-center gap-1 rounded-xs',
          direction && 'text-foreground',
        )}
      >
        {children}
        <Icon
          aria-hidden
          className={cn('size-3', !direction && 'opacity-0 group-hover:opacity-100 group-focus-visible:opacity-100')}
        />
      </button>
    </HeadCell>
  );
}

export function Row({ className, ...rest }: ComponentProps<'tr'>): ReactNode {
  return <tr className={cn('border-t', className)} {...rest} />;
}

export function Cell({ className, ...rest }: ComponentProps<'td'>): ReactNode {
  return <td className={cn(EDGES, 'py-2.5', className)} {...rest} />;
}
