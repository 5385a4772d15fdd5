import type { ReactNode } from 'react';
import { FieldError } from './field';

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
