import type { NextConfig } from 'next';

const config: NextConfig = {
  serverExternalPackages: ['@duckdb/node-api', 'fs-native-extensions'],
  poweredByHeader: false,
  agentRules: false,
  devIndicators: { position: 'bottom-right' },
  experimental: { agentUpgrade: false },
  // `npm run check` does this, and a first start should not wait for it.
  typescript: { ignoreBuildErrors: true },
  images: { unoptimized: true },
  headers: () =>
    Promise.resolve([
      {
        source: '/:path*',
        headers: [
          // Sign-in and support links carry their secret in the URL.
          { key: 'Referrer-Policy', value: 'same-origin' },
          { key: 'X-Content-Type-Options', value: 'nosniff' },
          // For API answers and files. proxy.ts replaces it for a page.
          { key: 'Content-Security-Policy', value: "default-src 'none'; frame-ancestors 'none'" },
          { key: 'X-Frame-Options', value: 'DENY' },
          { key: 'Cross-Origin-Opener-Policy', value: 'same-origin' },
          { key: 'Cross-Origin-Resource-Policy', value: 'same-origin' },
          { key: 'Permissions-Policy', value: 'camera=(), geolocation=(), microphone=(), payment=(), usb=()' },
          { key: 'X-Robots-Tag', value: 'noindex, nofollow' },
        ],
      },
      { source: '/support/:path*', headers: [{ key: 'Referrer-Policy', value: 'no-referrer' }] },
    ]),
};

export default config;
