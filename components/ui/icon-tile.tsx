import type { ReactNode } from 'react';
import { cn } from './class-names';

const SIZES = {
  sm: 'size-7 rounded-md [&_svg]:size-3.5',
  md: 'size-9 rounded-lg [&_svg]:size-4',
  lg: 'size-11 rounded-xl [&_svg]:size-5',
};

/** An icon in a box, beside or above the words that it decorates. */
export function IconTile({ size = 'md', children }: { size?: keyof typeof SIZES; children: ReactNode }): ReactNode {
  return (
    <span aria-hidden className={cn('bg-sunken text-faint grid shrink-0 place-items-center border', SIZES[size])}>
      {children}
    </span>
  );
}
