import type { SsoSettings } from './sso-settings';

/** What the command line resolved at start-up, for the dashboard's server code and the runner. */
export interface Config {
  /** The state store, with its password. */
  databaseUrl: string;
  secretKey: string;
  dataDir: string;
  /** The origin for links, with no trailing slash: TAILRACE_PUBLIC_URL, or else the listening address. */
  publicUrl: string;
  /** Only a dashboard is given this. */
  sso?: SsoSettings;
}

// Next.js bundles its own copy of this module, so a module-level variable would not reach it. The environment would,
// but every child process would inherit the secrets too.
const CONFIG = Symbol.for('tailrace.config');
const holder = globalThis as { [CONFIG]?: Config };

export function provideConfig(config: Config): void {
  holder[CONFIG] = config;
}

export function getConfig(): Config {
  const config = holder[CONFIG];
  if (!config) throw new Error('Tailrace is not configured. Start it with `npm start` or `npm run dev`.');
  return config;
}
