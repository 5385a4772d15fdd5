'use client';

import { Check, ChevronDown } from 'lucide-react';
import { Select as Primitive } from 'radix-ui';
import type { ReactNode } from 'react';
import { cn } from './class-names';
import { useFieldControl } from './field';
import { CONTROL_STYLES } from './input';
import { MENU_ITEM_STYLES, MENU_STYLES } from './menu';

export interface SelectOption<Value extends string> {
  /** Never empty: the empty string means that nothing is chosen. */
  value: Value;
  label: string;
  /** Shown faintly after the label, in the list only. */
  detail?: string;
  /** Disables the option, and takes the place of its detail. */
  disabledReason?: string;
}

interface SelectProps<Value extends string> {
  value: Value | '';
  onValueChange: (value: Value) => void;
  options: readonly SelectOption<Value>[];
  placeholder?: string;
  /** Needed outside a Field. */
  'aria-label'?: string;
  disabled?: boolean;
  className?: string;
}

export function Select<Value extends string>(props: SelectProps<Value>): ReactNode {
  const { value, onValueChange, options, placeholder, disabled, className } = props;
  return (
    <Primitive.Root
      value={value}
      disabled={disabled}
      onValueChange={(chosen) => {
        const option = options.find((candidate) => candidate.value === chosen);
        if (option) onValueChange(option.value);
      }}
    >
      <Primitive.Trigger
        {...useFieldControl()}
        aria-label={props['aria-label']}
        className={cn(
          CONTROL_STYLES,
          'data-placeholder:text-faint flex h-8 items-center justify-between gap-2',
          className,
        )}
      >
        <span className="truncate">
          <Primitive.Value placeholder={placeholder}>
            {options.find((option) => option.value === value)?.label ?? value}
          </Primitive.Value>
        </span>
        <ChevronDown aria-hidden className="text-faint size-3.5 shrink-0" />
      </Primitive.Trigger>
      <Primitive.Portal>
        <Primitive.Content
          position="popper"
          sideOffset={4}
          collisionPadding={8}
          className={cn(
            MENU_STYLES,
            'max-h-[min(22rem,var(--radix-select-content-available-height))] min-w-(--radix-select-trigger-width)',
          )}
        >
          <Primitive.Viewport>
            {options.map((option) => (
              <Primitive.Item
                key={option.value}
                value={option.value}
                disabled={option.disabledReason !== undefined}
                className={cn(MENU_ITEM_STYLES, 'relative pl-7')}
              >
                <Primitive.ItemIndicator className="absolute left-2">
                  <Check aria-hidden />
                </Primitive.ItemIndicator>
                <span className="truncate">
                  <Primitive.ItemText>{option.label}</Primitive.ItemText>
                </span>
                {(option.disabledReason ?? option.detail) && (
                  <span className="text-faint ml-auto shrink-0 pl-3 text-xs">
                    {option.disabledReason ?? option.detail}
                  </span>
                )}
              </Primitive.Item>
            ))}
          </Primitive.Viewport>
        </Primitive.Content>
      </Primitive.Portal>
    </Primitive.Root>
  );
}
