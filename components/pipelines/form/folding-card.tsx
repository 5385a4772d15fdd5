'use client';

import { ChevronRight } from 'lucide-react';
import { useId, type ReactNode } from 'react';
import { Card } from '@/components/ui/card';
import { cn } from '@/components/ui/class-names';

export interface Folding {
  open: boolean;
  onOpenChange: (open: boolean) => void;
}

/** A part of the form that most people can leave closed. */
export function FoldingCard(props: Folding & { title: string; description: string; children: ReactNode }): ReactNode {
  const { title, description, open, onOpenChange, children } = props;
  const id = useId();
  return (
    <Card>
      <h2>
        <button
          type="button"
          aria-expanded={open}
          aria-controls={id}
          onClick={() => onOpenChange(!open)}
          className="hover:bg-sunken flex w-full items-center gap-4 rounded-lg px-4 py-3 text-left -outline-offset-2"
        >
          <span className="flex-1">
            <span className="block text-base font-medium">{title}</span>
            <span className="text-faint block">{description}</span>
          </span>
          <ChevronRight aria-hidden className={cn('text-faint size-4 transition-transform', open && 'rotate-90')} />
        </button>
      </h2>
      <div id={id} hidden={!open}>
        {children}
      </div>
    </Card>
  );
}
