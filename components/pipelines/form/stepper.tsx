import { Check } from 'lucide-react';
import type { ReactNode } from 'react';
import { cn } from '@/components/ui/class-names';

interface StepperProps {
  labels: string[];
  current: number;
  onBack: (index: number) => void;
}

export function Stepper({ labels, current, onBack }: StepperProps): ReactNode {
  return (
    <ol aria-label="Steps" className="flex items-center gap-2 sm:gap-3">
      {labels.map((label, index) => {
        const content = (
          <>
            <span
              aria-hidden
              className={cn(
                'grid size-5.5 place-items-center rounded-full border text-xs',
                index < current && 'border-accent-line bg-accent-soft text-accent',
                index === current && 'border-primary bg-primary text-white',
                index > current && 'border-line-strong bg-surface',
              )}
            >
              {index < current ? <Check className="size-3 stroke-3" /> : index + 1}
            </span>
            <span className={cn(index !== current && 'max-sm:sr-only')}>{label}</span>
          </>
        );
        return (
          <li
            key={label}
            aria-current={index === current ? 'step' : undefined}
            className="after:bg-line-strong flex items-center gap-2 font-medium not-last:flex-auto not-last:after:h-px not-last:after:flex-1 sm:gap-3 last:after:hidden"
          >
            {index < current ? (
              <button
                type="button"
                onClick={() => onBack(index)}
                className="text-muted hover:text-foreground flex min-h-6 min-w-6 items-center gap-2 rounded-full"
              >
                {content}
              </button>
            ) : (
              <span className={cn('flex items-center gap-2', index > current && 'text-faint')}>{content}</span>
            )}
          </li>
        );
      })}
    </ol>
  );
}
