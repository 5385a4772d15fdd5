'use client';

import { Switch as Primitive } from 'radix-ui';
import type { ComponentProps, ReactNode } from 'react';
import { cn } from './class-names';
import { useFieldControl } from './field';

export function Switch({ className, ...rest }: ComponentProps<typeof Primitive.Root>): ReactNode {
  return (
    <Primitive.Root
      {...useFieldControl()}
      className={cn(
        'bg-line-strong aria-checked:bg-primary inline-flex h-4.5 w-8 shrink-0 items-center rounded-full p-0.5 transition-colors disabled:cursor-not-allowed disabled:opacity-50',
        className,
      )}
      {...rest}
    >
      <Primitive.Thumb className="size-3.5 rounded-full bg-white shadow-xs transition-transform data-[state=checked]:translate-x-3.5" />
    </Primitive.Root>
  );
}
