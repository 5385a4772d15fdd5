import { GeistMono } from 'geist/font/mono';
import { GeistSans } from 'geist/font/sans';
import type { Metadata } from 'next';
import { headers } from 'next/headers';
import { connection } from 'next/server';
import type { ReactNode } from 'react';
import { Providers } from '@/components/shell/providers';
import { NONCE_HEADER } from './content-security-policy';
import './globals.css';

export const metadata: Metadata = {
  title: { default: 'Tailrace', template: '%s · Tailrace' },
  description: 'Replication dashboard and change data capture for Postgres',
  icons: [
    { url: '/favicon.ico', sizes: '32x32' },
    { url: '/icon.svg', type: 'image/svg+xml' },
  ],
  robots: { index: false },
};

async function requestTimeMs(): Promise<number> {
  await connection();
  return Date.now();
}

export default async function RootLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const nonce = (await headers()).get(NONCE_HEADER) ?? undefined;
  return (
    // The theme's script sets a class on <html> before React hydrates it.
    <html lang="en" className={`${GeistSans.variable} ${GeistMono.variable}`} suppressHydrationWarning>
      <body>
        <Providers nonce={nonce} serverNowMs={await requestTimeMs()}>
          {children}
        </Providers>
      </body>
    </html>
  );
}
