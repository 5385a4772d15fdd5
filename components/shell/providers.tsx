import { ThemeProvider } from 'next-themes';
import type { ReactNode } from 'react';
import { ClockProvider } from '@/components/status/clock';
import { Toaster } from '@/components/ui/toaster';
import { TooltipProvider } from '@/components/ui/tooltip';
import { ClientProvider } from '@/lib/client/client-provider';

export function Providers({ serverNowMs, children }: { serverNowMs: number; children: ReactNode }): ReactNode {
  return (
    <ThemeProvider attribute="class" disableTransitionOnChange>
      <ClientProvider>
        <ClockProvider serverNowMs={serverNowMs}>
          <TooltipProvider>
            {children}
            <Toaster />
          </TooltipProvider>
        </ClockProvider>
      </ClientProvider>
    </ThemeProvider>
  );
}
