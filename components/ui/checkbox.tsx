'use client';

import { Check } from 'lucide-react';
import { Checkbox as Primitive } from 'radix-ui';
import { useId, type ComponentProps, type ReactNode } from 'react';
import { cn } from './class-names';

interface CheckboxProps extends Omit<ComponentProps<typeof Primitive.Root>, 'onCheckedChange'> {
  onCheckedChange: (checked: boolean) => void;
  label: ReactNode;
  description?: ReactNode;
}

export function Checkbox({ label, description, onCheckedChange, className, ...rest }: CheckboxProps): ReactNode {
  const id = useId();
  return (
    <div className={cn('flex min-w-0 items-start gap-2.5', className)}>
      <Primitive.Root
        id={id}
        aria-describedby={description ? `${id}-description` : undefined}
        onCheckedChange={(checked) => onCheckedChange(checked === true)}
        className="border-faint/70 bg-surface not-aria-[checked=false]:border-primary not-aria-[checked=false]:bg-primary mt-0.5 grid size-4 shrink-0 place-items-center rounded-sm border text-white disabled:cursor-not-allowed disabled:opacity-50"
        {...rest}
      >
        <Primitive.Indicator className="[&_svg]:size-3 [&_svg]:stroke-3">
          <Check aria-hidden />
        </Primitive.Indicator>
      </Primitive.Root>
      <div className="min-w-0 flex-1">
        <label htmlFor={id} className="block cursor-pointer">
          {label}
        </label>
        {description && (
          <p id={`${id}-description`} className="text-faint text-xs leading-4.5">
            {description}
          </p>
        )}
      </div>
    </div>
  );
}
