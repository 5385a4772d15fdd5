import type { ReactNode } from 'react';

/** For the form around FormActions. The scroll margin keeps a focused field from lying under the bar. */
export const FORM_STYLES = 'grid grid-cols-1 gap-4 **:scroll-my-28';

/** Stays in reach at the bottom of a form that is taller than the window. */
export function FormActions({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className="bg-background sticky bottom-0 z-10 -mb-3 rounded-t-lg pb-3">
      <div className="bg-surface flex flex-wrap items-center justify-between gap-x-3 gap-y-2 rounded-lg border px-4 py-2.5 shadow-[0_-6px_10px_-2px_var(--background)]">
        {children}
      </div>
    </div>
  );
}
