import { ThemeProvider } from 'next-themes';
import type { ReactNode } from 'react';
import { ClockProvider } from '@/components/status/clock';
import { NavigationProvider } from '@/components/ui/link';
import { Toaster } from '@/components/ui/toaster';
import { TooltipProvider } from '@/components/ui/tooltip';
import { ClientProvider } from '@/lib/client/client-provider';

interface ProvidersProps {
  /** Lets the theme's inline script run. */
  nonce: string | undefined;
  serverNowMs: number;
  children: ReactNode;
}

export function Providers({ nonce, serverNowMs, children }: ProvidersProps): ReactNode {
  return (
    <ThemeProvider attribute="class" nonce={nonce} disableTransitionOnChange>
      <ClientProvider>
        <ClockProvider serverNowMs={serverNowMs}>
          <TooltipProvider>
            <NavigationProvider>{children}</NavigationProvider>
            <Toaster />
          </TooltipProvider>
        </ClockProvider>
      </ClientProvider>
    </ThemeProvider>
  );
}
