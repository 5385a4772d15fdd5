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
          { key: 'Content-Security-Policy', value: "frame-ancestors 'none'; base-uri 'none'; object-src 'none'" },
        ],
      },
    ]),
};

export default config;
