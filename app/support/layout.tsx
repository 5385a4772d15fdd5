import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { BareFrame } from '@/components/shell/bare-frame';

// The address of a support page is its secret.
export const metadata: Metadata = {
  title: 'Support view',
  robots: { index: false, follow: false },
  referrer: 'no-referrer',
};

export default function SupportLayout({ children }: { children: ReactNode }): ReactNode {
  return <BareFrame label="Read-only support view">{children}</BareFrame>;
}
