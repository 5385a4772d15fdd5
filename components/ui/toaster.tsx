'use client';

import type { ReactNode } from 'react';
import { Toaster as Sonner } from 'sonner';

/** Shows what is passed to sonner's `toast`. */
export function Toaster(): ReactNode {
  return (
    <Sonner
      position="bottom-center"
      toastOptions={{
        unstyled: true,
        classNames: {
          toast:
            'border-line-strong bg-overlay text-foreground shadow-overlay flex w-full gap-2.5 rounded-lg border px-3.5 py-3 font-sans text-sm wrap-anywhere',
          title: 'font-medium',
          description: 'text-muted!',
          icon: 'mt-0.5 shrink-0 [&_svg]:size-4',
          success: '[&_svg]:text-ok',
          error: '[&_svg]:text-danger',
        },
      }}
    />
  );
}
