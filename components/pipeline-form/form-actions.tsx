import type { ReactNode } from 'react';

/** Stays in reach at the bottom of a form that is taller than the window. */
export function FormActions({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className="bg-background sticky bottom-0 z-10 -mx-1 -my-3 flex items-center justify-between gap-2 px-1 py-3">
      {children}
    </div>
  );
}
