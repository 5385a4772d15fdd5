import type { ComponentProps, ReactNode } from 'react';
import { cn } from './class-names';
import { TONE_DOT, TONE_FILL, TONE_TEXT, type Tone } from './tone';

export function Dot({ tone, pulse, className }: { tone: Tone; pulse?: boolean; className?: string }): ReactNode {
  return (
    <span
      aria-hidden
      className={cn('inline-block size-1.5 shrink-0 rounded-full', TONE_DOT[tone], pulse && 'animate-pulse', className)}
    />
  );
}

interface BadgeProps extends ComponentProps<'span'> {
  tone: Tone;
  /** For a state that is on its way to another. */
  pulse?: boolean;
}

/** A state: always a dot and a word. */
export function Badge({ tone, pulse, className, children, ...rest }: BadgeProps): ReactNode {
  return (
    <span
      className={cn(
        'inline-flex h-5.5 shrink-0 items-center gap-1.5 rounded-full border px-2 text-xs font-medium whitespace-nowrap',
        TONE_FILL[tone],
        TONE_TEXT[tone],
        className,
      )}
      {...rest}
    >
      <Dot tone={tone} pulse={pulse} />
      {children}
    </span>
  );
}

/** A word or count that is not a state. */
export function Tag({ className, ...rest }: ComponentProps<'span'>): ReactNode {
  return (
    <span
      className={cn(
        'bg-hover text-muted inline-flex h-5 shrink-0 items-center rounded-sm px-1.5 text-xs font-normal whitespace-nowrap',
        className,
      )}
      {...rest}
    />
  );
}
