'use client';

import { createContext, use, useId, type ReactNode } from 'react';
import { cn } from './class-names';

interface ControlAttributes {
  id?: string;
  'aria-describedby'?: string;
  'aria-invalid'?: boolean;
}

const FieldContext = createContext<ControlAttributes>({});

/** The attributes that tie a control to the label, description and error of the Field around it. */
export function useFieldControl(): ControlAttributes {
  return use(FieldContext);
}

export function FieldError({ id, children }: { id?: string; children: string | undefined }): ReactNode {
  if (!children) return null;
  return (
    <p id={id} role="alert" className="text-danger text-xs leading-4.5 wrap-anywhere">
      {children}
    </p>
  );
}

interface FieldProps {
  label: ReactNode;
  description?: ReactNode;
  error?: string;
  optional?: boolean;
  /** `row` puts the label and description on the left of the control, where there is room. */
  layout?: 'stack' | 'row';
  className?: string;
  /** One Input, Textarea, Select or Switch. */
  children: ReactNode;
}

export function Field(props: FieldProps): ReactNode {
  const { label, description, error, optional, layout = 'stack', className, children } = props;
  const id = useId();
  const describedBy = [error && `${id}-error`, description && `${id}-description`].filter(Boolean).join(' ');
  const control = { id, 'aria-describedby': describedBy || undefined, 'aria-invalid': error ? true : undefined };
  const help = description && (
    <p id={`${id}-description`} className="text-faint text-xs leading-4.5">
      {description}
    </p>
  );
  return (
    <div
      className={cn('grid content-start gap-1.5', layout === 'row' && 'gap-x-8 sm:grid-cols-[1fr_15rem]', className)}
    >
      <div className="min-w-0">
        <label htmlFor={id} className="font-medium">
          {label}
        </label>
        {optional && <span className="text-faint ml-1.5 text-xs">Optional</span>}
        {layout === 'row' && help}
      </div>
      <div className="grid min-w-0 content-start gap-1.5">
        <FieldContext value={control}>{children}</FieldContext>
        <FieldError id={`${id}-error`}>{error}</FieldError>
        {layout === 'stack' && help}
      </div>
    </div>
  );
}

interface ChoiceGroupProps {
  title: string;
  description?: string;
  action?: ReactNode;
  error?: string;
  children: ReactNode;
}

/** Looks like a Field, for controls that bring their own accessible name. */
export function ChoiceGroup({ title, description, action, error, children }: ChoiceGroupProps): ReactNode {
  return (
    <div className="grid grid-cols-1 gap-2">
      <div className="flex flex-wrap items-end justify-between gap-x-4 gap-y-2">
        <div className="min-w-0 flex-1 basis-60">
          <h3 className="font-medium">{title}</h3>
          {description && <p className="text-faint text-xs leading-4.5">{description}</p>}
        </div>
        {action}
      </div>
      {children}
      <FieldError>{error}</FieldError>
    </div>
  );
}
