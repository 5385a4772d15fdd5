import type { Metadata } from 'next';

export { SupportFrame as default } from '@/components/share/support-frame';

// The address of a support page is its secret.
export const metadata: Metadata = {
  title: 'Support view',
  robots: { index: false, follow: false },
  referrer: 'no-referrer',
};
