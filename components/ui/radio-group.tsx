'use client';

import { RadioGroup as Primitive } from 'radix-ui';
import { useId, type ReactNode } from 'react';
import { cn } from './class-names';

interface ChoiceProps<Value extends string, Option> {
  /** The group's accessible name. */
  label: string;
  value: Value | '';
  onValueChange: (value: Value) => void;
  options: readonly (Option & { value: Value })[];
  className?: string;
}

/** A bordered list of choices, each with room for a description. */
export function RadioGroup<Value extends string>(
  props: ChoiceProps<Value, { label: ReactNode; description?: ReactNode }>,
): ReactNode {
  const { label, value, onValueChange, options, className } = props;
  const id = useId();
  return (
    <Primitive.Root
      aria-label={label}
      value={value}
      onValueChange={onValueChange}
      className={cn('border-line-strong bg-surface divide-y overflow-hidden rounded-md border', className)}
    >
      {options.map((option, index) => (
        <label
          key={option.value}
          className="hover:bg-sunken has-aria-checked:bg-accent-soft flex cursor-pointer items-start gap-2.5 px-3 py-2.5"
        >
          <Primitive.Item
            value={option.value}
            aria-labelledby={`${id}-${String(index)}`}
            aria-describedby={option.description ? `${id}-${String(index)}-description` : undefined}
            className="border-faint/70 bg-surface aria-checked:border-primary mt-0.5 size-4 shrink-0 rounded-full border aria-checked:border-5 aria-checked:bg-white"
          />
          <span className="min-w-0 flex-1 wrap-anywhere">
            <span id={`${id}-${String(index)}`} className="block font-medium">
              {option.label}
            </span>
            {option.description && (
              <span id={`${id}-${String(index)}-description`} className="text-faint block text-xs leading-4.5">
                {option.description}
              </span>
            )}
          </span>
        </label>
      ))}
    </Primitive.Root>
  );
}

/** A compact row of choices. An option with an icon shows only that, and keeps its label as its name. */
export function Segmented<Value extends string>(
  props: ChoiceProps<Value, { label: string; icon?: ReactNode }>,
): ReactNode {
  const { label, value, onValueChange, options, className } = props;
  return (
    <Primitive.Root
      aria-label={label}
      value={value}
      onValueChange={onValueChange}
      className={cn('bg-hover dark:bg-sunken inline-flex h-8 w-fit shrink-0 rounded-md border p-0.5', className)}
    >
      {options.map((option) => (
        <Primitive.Item
          key={option.value}
          value={option.value}
          aria-label={option.icon ? option.label : undefined}
          title={option.icon ? option.label : undefined}
          className={cn(
            'text-faint hover:text-foreground aria-checked:bg-surface aria-checked:text-foreground dark:aria-checked:bg-hover aria-checked:ring-line-strong rounded-sm text-xs font-medium whitespace-nowrap aria-checked:ring-1 [&_svg]:size-3.5',
            option.icon ? 'px-1.5' : 'px-2.5',
          )}
        >
          {option.icon ?? option.label}
        </Primitive.Item>
      ))}
    </Primitive.Root>
  );
}
