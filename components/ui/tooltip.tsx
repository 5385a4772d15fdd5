'use client';

import { Tooltip as Primitive } from 'radix-ui';
import { useState, type MouseEvent, type ReactElement, type ReactNode } from 'react';
import { cn } from './class-names';

export function TooltipProvider({ children }: { children: ReactNode }): ReactNode {
  return <Primitive.Provider delayDuration={250}>{children}</Primitive.Provider>;
}

interface TooltipProps {
  content: ReactNode;
  /** For a child on which a click does nothing else. A touch screen has no other way to open it. */
  opensOnClick?: boolean;
  children: ReactElement;
}

/** Without content it shows nothing, but the child stays mounted and so keeps its focus. */
export function Tooltip({ content, opensOnClick, children }: TooltipProps): ReactNode {
  const [open, setOpen] = useState(false);
  if (open && !content) setOpen(false);
  function stayOpen(event: MouseEvent): void {
    event.preventDefault();
    setOpen(true);
  }
  return (
    <Primitive.Root open={open} onOpenChange={setOpen}>
      <Primitive.Trigger asChild onClick={opensOnClick ? stayOpen : undefined}>
        {children}
      </Primitive.Trigger>
      <Primitive.Portal>
        <Primitive.Content
          sideOffset={6}
          collisionPadding={8}
          className="animate-appear border-line-strong bg-overlay text-foreground shadow-overlay z-60 max-w-72 rounded-md border px-2.5 py-1.5 text-xs leading-4.5 wrap-anywhere"
        >
          {content}
        </Primitive.Content>
      </Primitive.Portal>
    </Primitive.Root>
  );
}

interface ExplainedProps {
  explanation: ReactNode;
  /** Marks plain text as having an explanation. A badge needs no such mark. */
  underline?: boolean;
  className?: string;
  children: ReactNode;
}

/** Something whose meaning is a hover, a focus or a tap away. */
export function Explained({ explanation, underline = true, className, children }: ExplainedProps): ReactNode {
  return (
    <Tooltip content={explanation} opensOnClick>
      <button
        type="button"
        className={cn(
          'cursor-help rounded-xs text-left',
          underline && 'decoration-faint/60 underline decoration-dotted underline-offset-4',
          className,
        )}
      >
        {children}
      </button>
    </Tooltip>
  );
}
